"""One suite over Postgres, MySQL and MariaDB, and the values that are particular to the last two."""

from contextlib import ExitStack

import pytest

from daybook.core.errors import Blocked
from daybook.extract.daily import extract_today
from daybook.extract.kinds import extractor_of
from daybook.extract.mysql import connecting, driver_internals
from daybook.extract.reconcile import reconcile
from daybook.load.loading import load
from daybook.operations.erasure.erase import erase
from tests.support.databases import Database, mysql_server
from tests.support.finding import places_with

# These share their servers.
pytestmark = pytest.mark.xdist_group("databases")
MYSQL = ["mysql", "mariadb"]
INVOICES = """
    create table invoices (
        id int primary key, amount decimal(12, 2), email varchar(50),
        credit_due_on date, create_date timestamp null, write_date timestamp null
    );
    create table payments (id int primary key, payment_date date, ship_on date);
    create view open_invoices as select id from invoices;
    insert into invoices values
        (1, 10.5, 'ada@example.com', '2099-01-01', '2026-03-01 23:59:59', '2026-03-02 00:00:00'),
        (2, 20, 'grace@example.com', '2099-01-01', '2026-03-02 12:00:00', null);
    insert into payments values (1, '2026-03-01', '2099-01-01'), (2, '2026-03-02', '2099-01-02')
"""
# A column's type, its value at the source, and Postgres's text for what raw must hold.
VALUES = [
    ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
    ("decimal(65,30)", f"-{'9' * 35}.{'1' * 30}", f"-{'9' * 35}.{'1' * 30}"),
    ("tinyint(1)", "2", "2"),
    ("int(5) zerofill", "42", "42"),
    ("float", "16777216", "1.6777216e+07"),
    ("double", "0.30000000000000004", "0.30000000000000004"),
    ("date", "'0000-00-00'", None),
    ("datetime", "'0000-00-00 00:00:00'", None),
    ("datetime(6)", "'2026-03-01 12:00:00.000001'", "2026-03-01 12:00:00.000001"),
    ("timestamp null", "'2026-03-01 12:00:00'", "2026-03-01 12:00:00+00"),
    ("time", "'-838:59:59'", "-838:59:59"),
    ("year", "2026", "2026"),
    ("enum('a', 'b')", "'b'", "b"),
    ("set('a', 'b')", "'a,b'", "a,b"),
    ("bit(64)", "0xFFFFFFFFFFFFFFFF", "18446744073709551615"),
    ("bit(1)", "1", "1"),
    ("json", """'{"a": [1, "é"]}'""", '{"a": [1, "é"]}'),
    ("varchar(20) character set latin1", "'Café €'", "Café €"),
    ("text character set utf8mb4", r"""'a "b",\n\\ 😀\0'""", 'a "b",\n\\ 😀\N{REPLACEMENT CHARACTER}'),
    ("varchar(5)", "''", ""),
    ("varbinary(5)", "0x00FF", r"\x00ff"),
]


@pytest.fixture(scope="module")
def ports():
    with ExitStack() as servers:
        started = {"postgres": None}

        def port_of(kind):
            if kind not in started:
                started[kind] = servers.enter_context(mysql_server(kind))
            return started[kind]

        yield port_of


@pytest.fixture
def database(request, ports, world):
    return Database(world, ports(request.param))


def read(world, first, last=None, **options):
    said = world.extract(first, last, source="app", **options)
    load(world.site)
    return said


def compare(world):
    said = reconcile(world.site, world.site.sources["app"])
    load(world.site)
    return said


@pytest.mark.parametrize("database", ["postgres", *MYSQL], indirect=True)
def test_rows_that_no_day_has_come_with_today_and_only_once(world, database, monkeypatch):
    database.sql("create table visits (id int primary key, created_on date); insert into visits values (1, null)")
    database.sql("insert into visits values (2, '2099-01-01'), (3, '2026-03-01')")
    if database.port:
        database.sql("update visits set created_on = '0000-00-00' where id = 2")
    database.add(monkeypatch)
    said = []
    for _ in range(2):
        said.append(extract_today(world.site, world.site.sources["app"]).partition(",")[0])
        load(world.site)
    assert said == ["2 rows", "0 rows"]
    assert world.warehouse("select id from raw_app.visits order by 1") == [(1,), (2,)]


@pytest.mark.parametrize("database", ["postgres", *MYSQL], indirect=True)
def test_a_database_is_added_read_by_day_reconciled_and_erased(world, database, monkeypatch):
    def amounts():
        return dict(world.warehouse("select id, amount from raw_app.invoices"))

    database.sql(INVOICES)
    chosen, _ = database.add(monkeypatch)
    assert [chosen[name].entry["cursors"] for name in ("invoices", "payments")] == [
        ["create_date", "write_date"],
        ["payment_date"],
    ]
    assert "a view has no key" in chosen["open_invoices"].notes[0]
    problems = list(extractor_of(world.site, world.site.sources["app"]).examine())
    assert "Each run scans" in problems[0].message
    assert {each.severity for each in problems} == {"warning"}

    read(world, 1)
    assert amounts() == {1: 10.5}
    world.run(2, source="app")
    assert compare(world) == "the warehouse matches the source"

    erase(world.site, world.site.find_table("invoices"), "2", "asked to", "tester")
    database.sql(
        "delete from invoices where id = 1; update invoices set amount = 21; alter table payments add note text"
    )
    assert compare(world) == "rows that differed: 2 of invoices"
    assert (amounts(), places_with(world, "grace@example.com")) == ({2: 21}, [])

    for amount in (1, 2):
        database.sql(
            "delete from invoices where id = 3;"
            f"insert into invoices (id, amount, create_date) values (3, {amount}, now())"
        )
        assert "payments has a new column, note" in extract_today(world.site, world.site.sources["app"])
        load(world.site)
        assert amounts() == {2: 21, 3: amount}
    assert extract_today(world.site, world.site.sources["app"]).startswith("0 rows")

    database.sql("alter table payments drop payment_date")
    with pytest.raises(Blocked, match="no longer has the column payment_date"):
        read(world, 3)


@pytest.mark.parametrize("database", MYSQL, indirect=True)
def test_values_and_keys_are_exact(world, database, monkeypatch):
    columns = ", ".join(f"c{number} {type_}" for number, (type_, _, _) in enumerate(VALUES))
    database.sql(f"""
        create table odd (code varchar(9), uid binary(2), created_at datetime, {columns}, primary key (code, uid));
        insert into odd values ('abc', 0x01FF, '2026-03-01 12:00', {", ".join(value for _, value, _ in VALUES)});
        insert into odd (code, uid, created_at) values ('it''s', 0x0000, '0000-00-00')
    """)
    database.add(monkeypatch)
    world.run(1, source="app")
    texts = ", ".join(f"c{number}::text" for number in range(len(VALUES)))
    assert world.warehouse(f"select {texts} from raw_app.odd") == [tuple(text for _, _, text in VALUES)]
    assert compare(world) == "rows that differed: 1 of odd"
    assert compare(world) == "the warehouse matches the source"

    database.sql("update odd set code = 'ABC' where code = 'abc'")
    compare(world)
    assert sorted(world.warehouse("select code from raw_app.odd")) == [("ABC",), ("it's",)]

    database.sql("alter table odd drop primary key; insert into odd (code, uid) values ('ABC', 0x01FF)")
    with pytest.raises(Blocked, match="more than one row with the key"):
        read(world, 2)


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_an_exact_name_wins_and_other_scripts_stay_usable(world, database, monkeypatch):
    database.sql("""
        create table t (id int primary key, "User Id" int, user_id int, "Amount (%)" int, amount int);
        create table "заказы" ("номер" int primary key, "Сумма" int, "пароль" text, "Größe" int);
        insert into t values (1, 2, 3, 19, 100); insert into "заказы" values (1, 5, 'x', 3)
    """)
    _, renamings = database.add(monkeypatch)
    world.run(1, source="app")
    assert world.warehouse("select user_id, amount, amount_pct from staging.stg_app__t") == [(3, 100, 19)]
    assert world.warehouse("select *, сумма from staging.stg_app__zakazy") == [(1, 5, 3, 5)]
    assert {"t.User Id is user_id_2 in staging", "zakazy.Größe is grosse in staging"} <= set(renamings)


@pytest.mark.parametrize("database", MYSQL, indirect=True)
def test_rows_of_any_length_come_whole_out_of_the_drivers_buffer(database):
    lengths = [*range(300), None, 9_000, 65_535, 65_536, 70_000, *range(300)]
    rows = ", ".join(f"({place}, {'null' if size is None else size})" for place, size in enumerate(lengths))
    database.sql(f"create table sizes (place int primary key, size int); insert into sizes values {rows}")
    with connecting.connect(database.url) as db:
        query = "select cast(repeat('x', size) as binary) from sizes order by place"
        found = [value for part in driver_internals.values(db, query) for value in part]
        assert found == [None if size is None else b"x" * size for size in lengths]
        assert connecting.rows(db, "select 1") == [(1,)]
