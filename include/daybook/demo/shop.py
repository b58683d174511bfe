"""A seeded generator that behaves like a shop. It trades whole days, and only those that have ended."""

from datetime import date
from zoneinfo import ZoneInfo

from psycopg.sql import Identifier

from daybook.days import ONE_DAY, midnight
from daybook.postgres import Connection, names, scalar, sql, sql_file

TABLES = ("customers", "products", "orders", "order_items", "payments")
ORDERS_A_DAY = 200


def create_tables(db: Connection) -> None:
    db.execute(sql_file("demo_schema"))
    for table in TABLES:
        for column in ("created_at", "updated_at"):
            parts = {"index": Identifier(f"{table}_{column}"), "table": Identifier(table), "column": Identifier(column)}
            db.execute(sql("create index if not exists {index} on {table} ({column})", **parts))


def is_empty(db: Connection) -> bool:
    return not any(scalar(db, sql("select true from {table} limit 1", table=Identifier(table))) for table in TABLES)


def open_shop(db: Connection, first_day: date, orders_a_day: int = ORDERS_A_DAY, seed: int = 1) -> None:
    """Hand the shop to the generator, unless it has been already or holds someone's own rows."""
    if is_empty(db):
        db.execute(
            "insert into demo.calendar select %s, %s, %s, %s where not exists (select from demo.calendar)",
            [first_day, first_day - ONE_DAY, orders_a_day, seed],
        )


def trade(db: Connection, until: date, zone: ZoneInfo) -> None:
    """Trade each day that has not been traded, up to and including `until`."""
    with db.transaction():
        shop = db.execute("select * from demo.calendar where traded_until < %s for update", [until]).fetchone()
        if not shop:
            return
        first = shop.traded_until + ONE_DAY
        script = sql_file(
            "demo_trade",
            opened_on=shop.opened_on,
            first=(first - shop.opened_on).days,
            last=(until - shop.opened_on).days,
            start=midnight(first, zone),
            end=midnight(until + ONE_DAY, zone),
            zone=zone.key,
            size=shop.orders_a_day,
            joiners=shop.orders_a_day // 4 + 1,
            salt=shop.seed * 100,
        )
        db.execute(script)
        db.execute("update demo.calendar set traded_until = %s", [until])
    db.execute(sql("analyze {tables}", tables=names(TABLES)))
