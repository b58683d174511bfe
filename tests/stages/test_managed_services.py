"""Servers that allow less than the stack's own."""

import re
import stat
from base64 import b64encode
from dataclasses import replace
from hashlib import md5
from urllib.parse import urlencode

import boto3
import psycopg
import pytest

from daybook.core import postgres
from daybook.core.errors import Refused
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.load.loading import load
from daybook.operations import doctor, restore
from daybook.orchestration.connections import url_of
from daybook.stack import bootstrap, databases, outside
from daybook.warehouse import administration
from tests.support.outside import ROLE, managed_postgres, s3_with_a_role
from tests.support.project import ROOT
from tests.support.shop import query


@pytest.mark.long
@pytest.mark.parametrize("version", [14, 18])
def test_an_administrator_who_is_no_superuser_makes_a_warehouse_that_works(world, version, monkeypatch):
    with managed_postgres(version) as (boss, _):
        file = outside.create_warehouse(boss, "sales")
        text = file.read_text()
        assert outside.create_warehouse(boss, "sales").read_text() == text
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        with pytest.raises(Refused, match="has the role pipeline already"):
            outside.create_warehouse(boss, "sale")
        file.unlink()
        with pytest.raises(Refused, match="has the role pipeline already"):
            outside.create_warehouse(boss, "other")

        urls = dict(re.findall(r"DAYBOOK_CONN_(\w+)='?([^'\n]+)", text))
        monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", urls["WAREHOUSE"])
        world.warehouse_url, world.reader_url = urls["WAREHOUSE"], urls["READER"]
        bootstrap.prepare_warehouse(world.site)
        assert dict(doctor.examine(world.site))["warehouse"] == []
        for number in (1, 2):
            world.order(number, number)
            world.run(number)
        world.shop("update orders set amount = 3 where order_id = 1")
        world.reconcile()
        restore.restore(world.site)
        world.assert_matches_source()
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            query(urls["READER"], "select from raw_shop.orders")

        with outside.administrator(boss, "sales") as db:
            administration.add_analyst(db, "ana", "secret")
        own = outside.login_url(urls["ANALYST"], "ana", "secret")
        query(own, "create table ana.mine as select amount from raw_shop.orders")
        assert query(own, "select sum(amount) from ana.mine") == [(13,)]
        with outside.administrator(boss, "sales") as db:
            administration.shut_out_analyst(db, "ana")
        with pytest.raises(psycopg.OperationalError):
            query(own, "select 1")


def test_a_roles_time_limits_and_a_setting_that_the_server_refuses_stop_no_run(world, monkeypatch):
    monkeypatch.setitem(postgres.WHERE_TAKEN, "client_connection_check_interval", "refused")
    limits = ("statement", "transaction", "idle_in_transaction_session", "idle_session")
    world.order(1, 1)
    with world.storage.superuser() as db:
        for role, database in (("extractor", "shop"), ("pipeline", "warehouse")):
            for limit in limits:
                db.execute(f"alter role {role} in database {database} set {limit}_timeout = 40")
    world.shop("alter table orders rename to slow; create view orders as select slow.* from slow, pg_sleep(0.1)")
    world.run(1)
    assert world.orders() == {1: 10}


def test_a_zone_under_an_old_name_gets_todays(storage):
    for old, new in {
        "US/Eastern": "America/New_York",
        "Europe/Kiev": "Europe/Kyiv",
        "Europe/Oslo": "Europe/Oslo",
    }.items():
        with storage.world(timezone=old) as world:
            assert world.settings.timezone.key == new


def test_each_write_has_the_checksum_that_object_lock_asks_for(world):
    lake = world.site.lake
    sent = []
    lake.client.meta.events.register("before-send.s3.PutObject", lambda request, **_: sent.append(request.headers))
    lake.write("one", b"text")
    lake.write_json("two", 1)
    assert [each["Content-MD5"] for each in sent] == [b64encode(md5(body).digest()) for body in (b"text", b"1")]


@pytest.mark.parametrize("password", ["p@ss w/%#$x'y", "50%off", "a/b"])
def test_an_administrators_password_that_is_not_encoded_is_refused_and_not_quoted(password):
    with pytest.raises(Refused) as refusal:
        outside.create_warehouse(f"postgresql://boss:{password}@127.0.0.1:1/postgres", "sales")
    assert str(refusal.value) == outside.HOW_TO_WRITE


def test_another_roles_url_keeps_the_servers_options_and_none_of_the_login():
    shared = "postgresql://analyst@db/sales?password=hidden&sslmode=verify-full&sslkey=/shared.key"
    assert outside.login_url(shared, "ana", "own") == "postgresql://ana:own@db/sales?sslmode=verify-full"


def test_a_warehouse_that_another_has_replaced_is_noticed_and_only_then_dropped(world):
    world.order(1, 1)
    world.extract(1)
    load(world.site)
    with pytest.raises(Refused, match="is in use"):
        databases.drop_former_warehouse(world.storage.state)
    moved = replace(world.storage.state, connections={"warehouse": "postgresql://elsewhere"})
    assert databases.has_former_warehouse(moved)
    databases.drop_former_warehouse(moved)
    assert not databases.has_former_warehouse(moved)


def test_an_option_that_the_lake_would_ignore_is_refused():
    with pytest.raises(Refused, match="no option `profile_name`"):
        Store("s3://raw", "aws://?profile_name=prod")


@pytest.mark.long
def test_the_lake_takes_a_role_or_a_session_token_and_the_doctor_names_a_missing_action(world):
    documented = re.findall(r"s3:[A-Z]\w+", (ROOT / "docs" / "deployment.md").read_text())
    place = {"endpoint_url": f"http://{world.storage.state.address('s3')}", "region_name": "us-east-1"}
    caller = f"aws://caller:secret@/?{urlencode(place)}"
    in_role = f"{caller}&{urlencode({'role_arn': ROLE})}"

    def problems(url):
        site = Site(world.settings, lambda name: url if name == "lake" else url_of(name))
        return [problem.message for problem in dict(doctor.examine(site))["lake"]]

    with s3_with_a_role(world.storage, documented):
        assert problems(caller) != []
        assert problems(in_role) == []
        keys = boto3.client("sts").assume_role(RoleArn=ROLE, RoleSessionName="test")["Credentials"]
        options = {
            "aws_access_key_id": keys["AccessKeyId"],
            "aws_secret_access_key": keys["SecretAccessKey"],
            **place,
        }
        assert problems(f"aws://?{urlencode(options | {'aws_session_token': keys['SessionToken']})}") == []
        assert problems(f"aws://?{urlencode(options)}") != []
    with s3_with_a_role(world.storage, [each for each in documented if each != "s3:GetObject"]):
        [problem] = problems(in_role)
        assert "AccessDenied to s3:GetObject" in problem
