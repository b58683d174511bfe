"""A row that is read again as it was is not stored again, and a load finds all that has landed."""

from decimal import Decimal

from daybook.extract.reconcile import reconcile
from daybook.ledger import loads
from daybook.load.loading import load
from tests.support.project import add_example
from tests.support.shop import day

AMOUNTS = "select order_id, amount from raw_shop.orders order by 1"


def read(world, first, last=None, **options):
    world.extract(first, last, reextract=True, **options)
    load(world.site)


def versions(world, table="versions_shop.orders"):
    return world.warehouse(f"select count(*) from {table}")[0][0]


def test_only_the_rows_that_differ_are_stored_and_the_totals_are_theirs(world):
    for order_id in (1, 2, 3):
        world.order(order_id, 1, region=None if order_id == 1 else "")
    read(world, 1)
    read(world, 1)
    assert (versions(world), len(world.lake_object("orders", 1))) == (3, 3)

    world.update("orders", 1, region="")
    world.delete("orders", 2)
    read(world, 1)
    read(world, 1)
    assert (versions(world), len(world.lake_object("orders", 1))) == (5, 5)
    with world.site.warehouse() as db:
        batches = [each for each in loads.batches_between(db, 0, 9) if each.table_name == "orders"]
    totals = [(each.source_rows, Decimal(each.source_sums["amount"]), each.unchanged_rows) for each in batches]
    assert totals == [(3, 30, 0), (0, 0, 3), (2, 10, 1), (0, 0, 3)]


def test_a_row_that_is_as_it_once_was_is_stored_whether_or_not_its_change_has_been_loaded(world):
    world.order(1, 1)
    read(world, 1)
    for number, is_loaded in ((2, True), (3, False)):
        world.update("orders", 1, when=number, amount=99)
        world.extract(number)
        if is_loaded:
            load(world.site)
        world.update("orders", 1, when=1, amount=10)
        read(world, 1)
        assert world.warehouse(AMOUNTS) == [(1, 10)]


def test_a_reading_makes_good_an_object_that_has_lost_a_batch(world):
    world.order(1, 1)
    read(world, 1)
    path = f"shop/orders/dt={day(1)}/data.parquet"
    earlier = world.site.lake.read(path)
    world.update("orders", 1, amount=20)
    read(world, 1)
    world.site.lake.write(path, earlier)
    read(world, 1)
    assert world.lake_object("orders", 1)["amount"].to_pylist() == [10, 20]


def test_a_file_that_is_read_again_stores_only_its_corrections(world):
    add_example(world.home, "files")
    world.edit("include/sources/bank.yml", "s3://raw/", f"{world.settings.lake_url}/")
    for amount in (2, 2, 3):
        text = f"payout_id,amount,paid_on\na,1,2026-03-01\nb,{amount},2026-03-01\n"
        world.site.lake.write(f"_drop/payouts/{day(1)}/payouts.csv", text.encode())
        read(world, 1, source="bank")
    assert versions(world, "versions_bank.payouts") == 3
    assert world.warehouse("select sum(amount) from raw_bank.payouts") == [(4,)]


def test_a_key_that_is_spelled_anew_keeps_its_new_spelling(world):
    world.shop(
        "create table rates (id numeric primary key, at timestamptz); insert into rates values (1.0, '2026-03-01')"
    )
    table = "{key: [id], cursors: [at], columns: {id: numeric, at: timestamptz}}"
    world.write("include/sources/shop.yml", f"tables: {{rates: {table}}}")
    read(world, 1)
    world.shop("update rates set id = 1.00")
    for _ in range(2):
        read(world, 1)
        assert world.warehouse("select id::text from raw_shop.rates") == [("1.00",)]


def test_a_load_takes_each_day_that_any_run_has_landed_and_reconciliation_finds_the_rest(world):
    for number in (1, 5, 9, 10):
        world.order(number, number)
    world.extract(1)
    world.warehouse("delete from daybook.extracts")
    world.extract(5)
    world.extract(9, 10)
    load(world.site, "shop")
    assert [order_id for order_id, _ in world.warehouse(AMOUNTS)] == [5, 9, 10]
    reconcile(world.site, world.site.sources["shop"])
    load(world.site, "shop")
    assert len(world.warehouse(AMOUNTS)) == 4


def test_a_row_whose_later_copy_is_not_in_the_load_is_current_all_the_same(world):
    world.order(1, 1, updated_at="2026-03-02 12:00Z")
    world.order(2, 1, updated_at="2026-03-03 12:00Z")
    world.extract(1)
    world.update("orders", 2, amount=20)
    read(world, 3)
    assert (world.warehouse(AMOUNTS), versions(world)) == ([(1, 10), (2, 20)], 3)


def test_reconciliation_tells_apart_values_that_hash_functions_confuse(world):
    world.shop("alter table orders alter amount drop not null")
    changes = [
        ("amount", 0, "NaN"),
        ("amount", 0, None),
        ("amount", 1, -1),
        ("amount", "0.0001", 1),
        ("region", "", None),
        ("region", "a", "A"),
        ("customer_id", 0, None),
        ("customer_id", 0, -1),
        ("updated_at", "2026-03-01 12:00Z", None),
        ("updated_at", "2026-03-01 12:00Z", "2026-03-01 12:00:00.000001Z"),
    ]
    for order_id, (column, before, _) in enumerate(changes):
        world.order(order_id, 1, **{column: before})
    read(world, 1)
    for order_id, (column, _, after) in enumerate(changes):
        world.update("orders", order_id, **{column: after})
    assert reconcile(world.site, world.site.sources["shop"]) == f"rows that differed: {len(changes)} of orders"
