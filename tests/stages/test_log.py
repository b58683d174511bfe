"""With `capture: log`, the source's log names the keys that have changed."""

from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from daybook.core.errors import Blocked
from daybook.extract.database.compare import Comparison
from daybook.extract.postgres.log.following import Visibility
from daybook.load.loading import load
from daybook.operations.onboarding import sources
from daybook.operations.status import read_status
from tests.support.clock import use_the_log
from tests.support.shop import query

TABLES = """
    create table notes (book text, page int, body text, primary key (book, page));
    create table events (id int, year int, primary key (id, year)) partition by list (year);
    create table events_1 partition of events for values in (1);
    create table events_2 partition of events for values in (2);
    create table loose (id int not null, body text);
    insert into notes values ('é "a"', 1, 'first'), ('b', 1, 'second');
    insert into events values (1, 1), (2, 1), (3, 2);
    insert into loose values (1, 'x');
"""
SOURCE = """connection: shop
capture: log
tables:
  notes: {key: [book, page], columns: {book: text, page: integer, body: text}}
  events: {key: [id, year], columns: {id: integer, year: integer}}
  loose: {key: [id], columns: {id: integer, body: text}}
"""


def slots(world):
    return [name for (name,) in world.shop("select slot_name from pg_replication_slots")]


@pytest.fixture
def app(world):
    world.shop(TABLES)
    world.write("include/sources/app.yml", SOURCE)
    return world


def read(world):
    """Returns what the run says, and the tables that it compared whole."""
    differing_keys = Comparison.differing_keys
    with patch.object(Comparison, "differing_keys", autospec=True, side_effect=differing_keys) as compared:
        said = world.extract(1, source="app", reextract=True)
    load(world.site)
    for table, columns in {"notes": "book, page, body", "events": "id, year", "loose": "id, body"}.items():
        assert sorted(world.warehouse(f"select {columns} from raw_app.{table}")) == sorted(
            world.shop(f"select {columns} from {table}")
        )
    return said, {call.args[0].table.name for call in compared.call_args_list} - {"loose"}


def test_a_key_of_money_or_padded_text_is_followed(world):
    world.shop(
        "create domain code as char(5); create table fees (code code, fee money, n int, primary key (code, fee))"
    )
    world.shop("insert into fees values ('a', 1234.5, 1), ('b', 2, 1)")
    fees = "{key: [code, fee], columns: {code: text, fee: numeric, n: integer}}"
    world.write("include/sources/app.yml", f"connection: shop\ncapture: log\ntables: {{fees: {fees}}}")
    world.extract(1, source="app")
    load(world.site)
    world.shop("update fees set n = 2; delete from fees where code = 'b'")
    world.extract(2, source="app")
    load(world.site)
    assert world.warehouse("select code, fee, n from raw_app.fees") == [("a", 1234.5, 2)]


def test_deletes_silent_edits_and_late_commits_are_published_by_the_next_run(world):
    use_the_log(world)
    for order_id in (1, 2):
        world.order(order_id, 1)
    world.run(1)
    world.delete("orders", 1)
    world.update("orders", 2, amount=22)
    world.order(3, 1, 30)
    world.run(2)
    assert world.orders() == {2: 22, 3: 30}
    assert read_status(world.site, datetime.now(UTC)).sources["shop"].held_log_megabytes is not None

    world.edit("include/sources/shop.yml", "capture: log\n", "")
    world.extract(2)
    assert (slots(world), world.shop("select pubname from pg_publication")) == ([], [])


def test_it_needs_no_scan_and_heals_by_one_where_the_log_cannot_tell(app):
    said, compared = read(app)
    assert (compared, "loose is read without the log" in said) == ({"notes", "events"}, True)

    app.shop("""
        update notes set book = 'c' where book = 'b';
        update notes set body = repeat(md5(body), 9999) where book <> 'c';
        update events set year = 2 where id = 1; delete from events where id = 2;
        update loose set body = 'y'
    """)
    assert read(app)[1] == set()

    app.shop("truncate notes; alter table events detach partition events_2")
    said, compared = read(app)
    assert (compared, "notes was compared whole" in said) == ({"notes", "events"}, True)

    app.shop("insert into notes values ('d', 1)")
    app.shop("select pg_drop_replication_slot(slot_name) from pg_replication_slots")
    assert "slot was lost" in read(app)[0]

    # The application must still be able to update a table that has lost its key.
    app.shop("alter table notes drop constraint notes_pkey")
    read(app)
    app.shop("update notes set body = 'z'")
    read(app)

    sources.remove(app.site, app.site.sources["app"])
    assert slots(app) == []


def test_changes_that_the_log_does_not_spell_out_arrive_and_writes_go_on(app):
    app.shop("create type mood as enum ('first', 'second'); alter table notes alter body type mood using body::mood")
    read(app)
    app.shop("""
        alter type mood rename value 'first' to 'fine';
        alter table events detach partition events_2;
        update events_2 set id = 30;
        alter table events attach partition events_2 for values in (2)
    """)
    read(app)
    app.shop("alter table notes drop body; alter table notes add body text default 'anew'")
    read(app)

    app.shop("alter table notes rename to old; create table notes (like old including all)")
    app.shop("insert into notes select * from old; alter table notes replica identity full")
    read(app)
    app.shop(
        "alter table old drop constraint notes_pkey; alter table notes add n int generated always as (page) stored"
    )
    app.shop("update old set body = 'x'; update notes set body = 'y'")
    read(app)


def test_the_slot_stays_before_a_commit_that_the_snapshot_has_not_seen_and_else_holds_nothing(app):
    read(app)
    [(late,)] = app.shop("update notes set body = 'late' where book = 'b' returning txid_current()")
    app.shop("insert into events values (9, 1)")
    with patch.object(Visibility, "sees", lambda _, xid: xid != late):
        app.extract(1, source="app")
    assert read(app)[1] == set()

    app.shop("create table busy as select generate_series(1, 1000)")
    [(before,)] = app.shop("select pg_current_wal_lsn()::text")
    read(app)
    assert app.shop("select confirmed_flush_lsn >= %s::pg_lsn from pg_replication_slots", [before]) == [(True,)]


def test_a_role_that_may_not_set_it_up_is_given_the_sql(app, monkeypatch):
    monkeypatch.delenv("AIRFLOW_CONN_SHOP_OWNER")
    with pytest.raises(Blocked, match=r'(?s)create publication "daybook_app".*add table "public"."notes"') as raised:
        app.extract(1, source="app")
    assert ("loose" in str(raised.value), slots(app)) == (False, [])
    app.shop(str(raised.value).partition("run:")[2])
    read(app)
    assert len(slots(app)) == 1


@pytest.mark.long
def test_after_a_failover_the_new_primary_gets_a_slot_and_is_compared_whole(app, request, monkeypatch):
    read(app)
    app.shop("delete from notes where book = 'b'")
    replica = request.getfixturevalue("replica")
    query(replica.database_url("postgres", "postgres"), "select pg_promote()")
    app.shop("select pg_drop_replication_slot(slot_name) from pg_replication_slots")
    app.shop_url = replica.database_url("shop", "shop")
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", replica.database_url("extractor", "shop"))
    monkeypatch.setenv("AIRFLOW_CONN_SHOP_OWNER", app.shop_url)
    said, compared = read(app)
    assert "slot was lost" in said
    assert compared == {"notes", "events"}
    app.shop("update notes set body = 'after'")
    assert read(app)[1] == set()
