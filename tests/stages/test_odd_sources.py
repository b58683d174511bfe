"""Source tables that break what Daybook relies on, or change under it."""

from datetime import UTC, datetime, timedelta

import pytest

from daybook.core.errors import Blocked
from daybook.extract.reconcile import reconcile
from daybook.load.loading import load
from daybook.stack import databases

MATCHES = "the warehouse matches the source"
COLUMNS = "id bigint not null, amount float8, at timestamptz"


def list_table(world, columns="id: bigint, amount: double precision, at: timestamptz", cursors="at", connection="shop"):
    table = f"{{key: [id], cursors: [{cursors}], columns: {{{columns}}}}}"
    world.write("include/sources/own.yml", f"connection: {connection}\ntimezone: UTC\ntables: {{t: {table}}}")


def compare(world):
    said = reconcile(world.site, world.site.sources["own"])
    load(world.site)
    return said


def copy_day(world, number):
    world.extract(number, source="own")
    load(world.site)


@pytest.mark.parametrize("cursors", ["at", ""])
@pytest.mark.parametrize(
    ("definition", "second"),
    [
        (f"create table t ({COLUMNS})", "t"),
        (f"create table base ({COLUMNS}); create view t as select * from base", "t"),
        (f"create table t ({COLUMNS}, primary key (id)); create table child () inherits (t)", "child"),
    ],
)
def test_a_repeated_key_blocks_by_name(world, definition, second, cursors):
    world.shop(definition)
    list_table(world, cursors=cursors)
    world.shop("insert into t values (1, 10, '2026-03-01 12:00Z')")
    copy_day(world, 1)
    world.shop(f"insert into {second} values (1, 20, '2026-03-02 12:00Z')")
    for attempt in (lambda: copy_day(world, 2), lambda: compare(world)):
        with pytest.raises(Blocked, match=r"public\.t \(own\) has more than one row with the key id 1\."):
            attempt()


@pytest.mark.parametrize("definition", ["alter table base rename to t", "create view t as select * from base"])
def test_row_security_blocks_unless_a_policy_shows_every_row(world, definition):
    world.shop(f"create table base ({COLUMNS}, primary key (id)); insert into base values (1, 1, '2026-03-01')")
    world.shop("alter table base enable row level security, force row level security")
    world.shop(f"create policy some_rows on base using (id > 5); {definition}")
    list_table(world)
    with pytest.raises(Blocked, match=r"Row security may hide rows of public\.t"):
        copy_day(world, 1)
    if "rename" in definition:
        world.shop("create policy all_rows on t for select using (true)")
        copy_day(world, 1)
        assert world.warehouse("select id from raw_own.t") == [(1,)]


def test_reconciliation_tells_a_null_from_a_zero_and_does_not_wait_for_a_far_day(world):
    world.shop(f"create table t ({COLUMNS}, primary key (id)); insert into t values (1, 0, '2026-03-01 12:00Z')")
    list_table(world)
    copy_day(world, 1)
    world.shop("update t set amount = null; insert into t values (2, 2, '2099-01-01')")
    compare(world)
    assert world.warehouse("select amount from raw_own.t order by id") == [(None,), (2,)]


def test_another_encoding_and_a_collation_that_ignores_case_still_match(world, monkeypatch):
    with world.storage.superuser() as db:
        db.execute("drop database if exists latin")
        db.execute("create database latin template template0 encoding 'LATIN1'")
    monkeypatch.setenv("AIRFLOW_CONN_LATIN", world.storage.state.database_url("postgres", "latin"))
    list_table(world, "id: text, name: text, at: timestamptz", connection="latin")
    with databases.superuser(world.storage.state, "latin") as db:
        db.execute("create collation any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
        db.execute("create table t (id text collate any_case primary key, name text, at timestamptz)")
        db.execute("insert into t values ('Abc', 'Müller', '2026-03-01 12:00Z')")
        copy_day(world, 1)
        assert compare(world) == MATCHES
        db.execute("update t set id = 'ABC'")
    compare(world)
    assert world.warehouse("select id, name from raw_own.t") == [("ABC", "Müller")]
    assert compare(world) == MATCHES


def test_a_column_that_changes_its_kind_takes_the_listed_type_and_is_read_again(world):
    world.shop("create table t (id bigint primary key, at timestamp, code text)")
    world.shop("insert into t values (1, '2026-03-01 12:00', 'none')")
    list_table(world, "id: bigint, at: timestamp, code: text")
    copy_day(world, 1)
    world.shop("alter table t alter at type timestamptz using at at time zone 'Europe/Paris'")
    world.shop("alter table t alter code type integer using 7")
    list_table(world, "id: bigint, at: timestamptz, code: integer")
    world.extract(1, source="own", reextract=True)
    load(world.site)
    assert world.warehouse("select at, code from raw_own.t") == [(datetime(2026, 3, 1, 11, tzinfo=UTC), 7)]
    assert compare(world) == MATCHES


def test_a_renamed_table_is_not_published_until_its_history_is_read(world):
    world.order(1, 1, 10)
    world.payment(1, 1, 1, 10)
    world.run(1)
    world.shop("alter table payments rename to charges")
    world.edit("include/sources/shop.yml", "  payments:", "  charges:")
    (world.home / "include/expectations/shop/payments.yml").unlink()
    world.edit("dbt_project/models/staging/shop/_shop__sources.yml", "name: payments", "name: charges")
    world.edit("dbt_project/models/staging/shop/stg_shop__payments.sql", "'payments'", "'charges'")
    with pytest.raises(Blocked, match="charges lacks the days before it was listed"):
        world.finish()
    world.run(1)
    assert world.orders("paid_amount") == {1: 10}


def test_an_updated_at_in_the_future_does_not_freeze_a_segment(world):
    world.customer(1, 1, "new")
    world.extract(1)
    world.update("customers", 1, "2062-03-02 12:00Z", segment="regular")
    world.extract(1)
    world.update("customers", 1, 1, segment="vip")
    world.order(1, 1, customer_id=1, created_at=datetime.now(UTC) + timedelta(days=1))
    world.run(1)
    assert world.orders("segment") == {1: "vip"}
