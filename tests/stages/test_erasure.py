"""An erasure reaches everything, and proves it."""

import subprocess

import psycopg
import pytest
from botocore.exceptions import ClientError

from daybook.core.errors import Blocked, Refused
from daybook.operations.erasure import erase
from daybook.operations.erasure.purge import purge
from daybook.operations.restore import restore
from daybook.stack import bootstrap, wiping
from daybook.warehouse import administration
from tests.support.finding import places_with
from tests.support.shop import query

EMAIL = "customer1@example.com"
MARTS = "dbt_project/models/marts"
SOURCE = "include/sources/shop.yml"
CUSTOMERS = "{{ current_rows(source('shop', 'customers'), 'customer_id') }}"
CONTACTS = "{{ config(unique_key='customer_id') }} select customer_id, email from " + CUSTOMERS


def erase_first_customer(world, site=None):
    site = site or world.site
    return erase.erase(site, site.find_table("customers"), "1", "asked to", "tester", lambda _: world.finish())


@pytest.mark.long
def test_an_erasure_resumes_reaches_everywhere_and_outlasts_every_way_back(storage, monkeypatch):
    with storage.world(lake_url="s3://versioned") as world:
        bootstrap.create_buckets(world.site)
        world.site.lake.client.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
        world.write(f"{MARTS}/contacts.sql", CONTACTS)
        for customer_id in (1, 2):
            world.customer(customer_id, 1, "new", email=f"customer{customer_id}@example.com", full_name="A Customer")
        world.order(1, 1, customer_id=1)
        world.extract(1)
        world.run(1)
        world.revoke(world.decide("quarantine", "customers", 1))
        before = {"analytics.contacts", "daybook.decided", "shop/customers/dt=2026-03-01/data.parquet", "pg_stats"}
        assert before <= set(places_with(world, EMAIL))

        sales = world.sales()
        with monkeypatch.context() as crashing:
            crashing.setattr(erase.search, "search", lambda *_: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                erase_first_customer(world)
        receipt = erase_first_customer(world)
        assert places_with(world, EMAIL) == []
        assert (receipt.key, receipt.raw_versions, receipt.unreached) == ({"customer_id": 1}, 2, [])
        assert "Customer" not in repr(receipt)

        world.site.lake.delete(f"_ledger/decisions/{receipt.decision_id:010}.json")  # its receipt stands in for it
        world.lose_warehouse()
        with pytest.raises(Blocked, match="daybook restore"):
            world.extract(1)
        restore(world.site)
        world.extract(1, reextract=True)
        world.reconcile()
        assert (world.compared, world.sales()) == ("the warehouse matches the source", sales)
        assert places_with(world, EMAIL) == []
        assert world.read("select * from analytics.contacts order by 1") == [(1, None), (2, "customer2@example.com")]
        with pytest.raises(Refused, match="None of its columns"):
            erase.erase(world.site, world.site.find_table("orders"), "1", "asked to", "tester")


@pytest.mark.long
def test_it_reaches_old_names_reworked_values_and_the_disk_and_spares_what_only_looks_alike(world):
    email = "zqxjkvw@wvkjxqz.example"
    reworked = "select email as address, 'Dear ' || full_name as greeting, md5(email) as token, segment from "
    world.write(f"{MARTS}/mailing.sql", "{{ config(unique_key='address') }}" + reworked + CUSTOMERS)
    world.customer(1, 1, "north", email=email, full_name="North")
    world.customer(2, 1, "north", email=f"not.{email}".replace("wvkjxqz", "other"), full_name="Bo Other")
    world.order(1, 1, customer_id=1, region="north")
    world.run(1)
    [(token,)] = world.read("select token from analytics.mailing where address = %s", [email])

    world.shop("alter table customers rename email to mail")
    world.edit(SOURCE, "[email, full_name]", "[mail, full_name]")
    world.edit(SOURCE, "      email: text", "      mail: text")
    (world.home / MARTS / "mailing.sql").unlink()
    world.write(f"{MARTS}/people.sql", "select customer_id as id, mail from " + CUSTOMERS)
    world.run(2)

    assert erase_first_customer(world).unreached == []
    assert places_with(world, email) == places_with(world, token) == []
    assert places_with(world, "Bo Other") != []
    assert world.orders("region, segment") == {1: ("north", "north")}

    world.shop("delete from customers; drop table customers")
    wiping.wipe_files(world.storage.state)
    grep = ["grep", "-rlaF", "--exclude-dir=programs", email, f"{world.home}/.daybook/services/"]
    assert subprocess.run(grep, capture_output=True, text=True).stdout == ""


@pytest.mark.long
def test_it_reaches_tables_that_an_analyst_has_hidden(world):
    world.customer(1, 1, "new", email=EMAIL)
    world.run(1)
    with world.storage.superuser("warehouse") as db:
        administration.add_analyst(db, "cy", "secret")
        db.execute(f"""
            set role cy;
            create table cy.forced as select '{EMAIL}'::text as mail;
            create table cy.closed as table cy.forced;
            create table cy.audited as table cy.forced;
            create table cy.ruled as table cy.forced;
            create table cy.a_log (mail text);
            create function cy.log() returns trigger language plpgsql
                as 'begin insert into cy.a_log values (old.mail); return new; end';
            create trigger logs before update on cy.audited for each row execute function cy.log();
            create rule never as on update to cy.ruled do instead nothing;
            alter table cy.forced enable row level security, force row level security;
            revoke all on cy.closed from cy;
            revoke all on schema cy from cy;
            reset role
        """)
        assert erase_first_customer(world).unreached == []
        held = " union all ".join(f"table cy.{name}" for name in ("forced", "closed", "audited", "ruled", "a_log"))
        assert db.execute(held).fetchall() == [(None,)] * 4
        db.execute("update cy.audited set mail = 'new'")
        assert db.execute("table cy.a_log").fetchall() == [(None,)]
        assert db.execute("select relname from pg_class where relforcerowsecurity").fetchall() == [("forced",)]


def test_in_rows_that_no_rebuild_reaches_it_takes_the_person_and_leaves_the_others(world):
    world.shop("alter table customers add born date, add ip inet, add aliases text[]")
    world.edit(SOURCE, "[email, full_name]", "[email, full_name, born, ip, aliases]")
    world.edit(
        SOURCE, "      email: text\n", "      email: text\n      born: date\n      ip: inet\n      aliases: text[]\n"
    )
    models = {
        "listed": "string_agg(email, ' ' order by ip), array_agg(email order by ip), jsonb_agg(email order by ip)",
        "renamed": "customer_id as customer_key, full_name as who, born::timestamp as since, ip as peer, aliases[1]",
    }
    for name, columns in models.items():
        select = f"select {columns} from {{{{ source('shop', 'customers') }}}}"
        world.write(f"{MARTS}/{name}.sql", "{{ config(materialized='incremental') }}" + select)
    for number in (1, 2):
        own = {"email": f"{number}@example.com", "ip": f"10.0.0.{number}", "aliases": [f"Alias {number}"]}
        world.customer(number, 1, "new", full_name="John Smith", born="1980-02-03", **own)
    world.run(1)

    assert erase_first_customer(world).unreached == []
    rest = "2@example.com"
    assert world.read("select * from analytics.listed") == [(f"null {rest}", [None, rest], ["null", rest])]
    assert world.read("select renamed::text from analytics.renamed order by 1") == [
        ("(1,,,,)",),
        ('(2,"John Smith","1980-02-03 00:00:00",10.0.0.2,"Alias 2")',),
    ]
    assert places_with(world, "10.0.0.1") == places_with(world, "Alias 1") == places_with(world, "1@example.com") == []


def test_what_it_cannot_reach_is_named_and_the_rest_is_done(world):
    world.shop("alter table orders add note text")
    world.edit(SOURCE, "      region: text\n", "      region: text\n      note: text\n")
    world.customer(1, 1, "new", email=EMAIL)
    world.order(1, 1, note=f"Write to {EMAIL}.")
    world.run(1)

    def refuse(**_):
        raise ClientError({"Error": {"Code": "AccessDenied"}}, "ListObjectVersions")

    site = world.site
    site.lake.client.meta.events.register("before-call.s3.ListObjectVersions", refuse)
    versions, note = erase_first_customer(world, site).unreached[:2]
    assert "S3 refused ListObjectVersions (AccessDenied)" in versions
    assert note.startswith("raw_shop.orders.note has one of the values")
    assert world.warehouse("select email from versions_shop.customers") == [(None,)]
    assert erase_first_customer(world).unreached[0] == note


def test_no_error_quotes_a_personal_value(world, capfd):
    world.write(f"{MARTS}/mailing.sql", "{{ config(unique_key='email') }} select email from " + CUSTOMERS)
    world.write(f"{MARTS}/cast.sql", "select full_name::integer from " + CUSTOMERS)
    for customer_id in (1, 2):
        world.customer(customer_id, 1, "new", email=EMAIL, full_name="Ada Lovelace")
    with pytest.raises(Blocked, match=r"Key \(email\)=\(\[personal\]\)") as raised:
        world.run(1)
    said = str(raised.value) + str(capfd.readouterr())
    assert EMAIL not in said
    assert "Lovelace" not in said


def test_a_column_that_becomes_personal_or_left_out_stops_being_readable_and_can_be_purged(world):
    world.insert("products", 1, product_id=1, sku="a", name="Private name", category="Secret category")
    renamed = "select category as kind from {{ source('shop', 'products') }}"
    world.write(f"{MARTS}/kinds.sql", "{{ config(materialized='incremental') }}" + renamed)
    world.run(1)
    world.edit(SOURCE, "      category: text\n", "")
    world.edit(SOURCE, "  products:\n", "  products:\n    left_out: [category]\n    personal: [name]\n")
    world.finish()
    assert world.read("select category from analytics.dim_product") == [(None,)]
    for table in ("raw_shop.products", "staging.stg_shop__products", "marts.dim_product"):
        assert query(world.analyst_url, f"select sku from {table}") == [("a",)]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            query(world.analyst_url, f"select name from {table}")

    assert purge(world.site, world.site.sources["shop"])[1] == []
    assert places_with(world, "Secret category") == []
    world.lose_warehouse()
    assert "cannot be built" not in restore(world.site)
    assert world.read("select sku, category from analytics.dim_product") == [("a", None)]


@pytest.mark.parametrize("statement", ["select email from raw_shop.customers", "select * from daybook.decided"])
def test_an_analyst_cannot_read_personal_columns(world, statement):
    assert query(world.analyst_url, "select count(segment) from raw_shop.customers") == [(0,)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(world.analyst_url, statement)
