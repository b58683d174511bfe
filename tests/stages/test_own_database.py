"""A database with every awkward shape, and drift in it."""

from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from daybook.core.errors import Blocked
from daybook.core.postgres import connect
from daybook.core.sources import PostgresSource
from daybook.extract.postgres.catalog import PostgresCatalog
from daybook.operations.onboarding import choices, project_files

SOURCE = "include/sources/own.yml"


@pytest.fixture
def own(world):
    """The awkward tables as the source `own`, whose clocks show Tokyo's time."""
    world.shop("drop table customers, products, orders, order_items, payments; drop schema demo cascade")
    world.shop((Path(__file__).parents[1] / "support" / "awkward.sql").read_text())
    with connect(world.site.url_of("shop")) as db:
        world.chosen = {each.origin: each for each in choices.choose(PostgresCatalog(db), "own", [])}
    written = {
        "connection": "shop",
        "timezone": "Asia/Tokyo",
        "tables": {each.name: each.entry for each in world.chosen.values() if each.entry},
    }
    files = project_files.files_of(
        world.settings, PostgresSource.model_validate(written | {"name": "own"}), written, {"select"}
    )
    for path, text in files.items():
        world.write(path, text)
    return world


def as_text(url, query):
    """Read with psycopg2, which the pipeline does not carry values with."""
    with closing(psycopg2.connect(url, options="-c timezone=UTC")) as db, db.cursor() as cursor:
        cursor.execute(query)
        return sorted(cursor.fetchall(), key=str)


def assert_raw_matches(world):
    for table in world.site.sources["own"].tables.values():
        exact = {"price": "price::numeric::text"}
        columns = ", ".join(exact.get(name, f'"{name}"::text') for name in table.columns)
        key = ", ".join(f'"{name}"' for name in table.key)
        latest = f"select distinct on ({key}) * from raw_own.{table.name} order by {key}, _observed_at desc"
        copied = as_text(world.warehouse_url, f"select {columns} from ({latest}) r where not _deleted")
        assert copied == as_text(world.shop_url, 'select {} from "{}"."{}"'.format(columns, *table.origin)) != []


def test_each_table_gets_a_key_cursors_and_an_allow_list(own):
    assert sorted(own.chosen) == [
        "Sales Dept.Order Lines",
        "public.audit_log",
        "public.everything",
        "public.users",
        "public.visits",
    ]
    assert "it has no key" in own.chosen["public.audit_log"].notes[0]
    lines, users = own.chosen["Sales Dept.Order Lines"], own.chosen["public.users"].entry
    assert (lines.name, lines.entry["key"], lines.entry["cursors"]) == (
        "sales_dept_order_lines",
        ["Tenant", "select"],
        ["Created", "Modified On"],
    )
    assert "Created has no index, so each run scans the table" in lines.notes
    assert (users["key"], users["personal"], users["left_out"]) == (
        ["login"],
        ["name", "emailAddress"],
        ["password_hash", "api_token"],
    )


def test_every_value_arrives_as_it_is_and_follows_edits_and_deletes(own):
    own.run(1, source="own")
    # 08:59:59 on the 2nd in Tokyo is still the 1st in UTC, and a date is its own day in any zone.
    assert own.warehouse("select unit_price_100_pct from staging.stg_own__sales_dept_order_lines") == [(1.5,)]
    own.run(3, source="own")
    own.run(2, source="own")
    assert_raw_matches(own)
    own.reconcile("own")
    assert own.compared == "the warehouse matches the source"

    own.shop("update users set visits = 5 where login = 'u1'; delete from users where login = 'u2'")
    own.run(4, source="own")
    assert own.warehouse("select * from staging.stg_own__users") == [("u1", 5)]
    own.shop("""delete from "Sales Dept"."Order Lines" where "Tenant" <> 'b'; update everything set grid = '{9}'""")
    own.extract(1, source="own", reextract=True)
    own.reconcile("own")
    assert_raw_matches(own)


def test_drift_is_reported_carried_or_stopped_by_name(own):
    own.run(1, 2, source="own")
    own.shop(
        "alter table visits add page text default 'home'; "
        "alter table everything alter id type bigint, alter fixed type numeric(14, 4)"
    )
    own.shop("insert into everything (id, fixed, updated_at) values (9000000000, 0.0001, '2026-03-02 12:00Z')")
    assert "visits has a new column, page" in own.extract(2, 3, source="own", reextract=True)
    own.edit(SOURCE, "      id: bigint\n", "      id: bigint\n      page: text\n")
    own.run(4, source="own")
    assert_raw_matches(own)

    own.shop("alter table users alter visits type smallint")
    with pytest.raises(Blocked, match=r"public\.users\.visits is now smallint"):
        own.extract(5, source="own")
    own.shop("alter table users drop visits")
    with pytest.raises(Blocked, match="no longer has the column visits"):
        own.extract(5, source="own")
    assert own.site.lake.etags("own/everything/dt=2026-03-05") == {}
