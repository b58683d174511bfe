"""A seeded generator that behaves like a shop. It trades around the clock, and never ahead of it."""

from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import psycopg
from psycopg.sql import SQL, Identifier

from daybook import Settings

Connection = psycopg.Connection[Any]

HERE = Path(__file__).parent
TABLES = ("customers", "products", "orders", "order_items", "payments")
ORDERS_A_DAY = 200
ONE_DAY = timedelta(days=1)


def create_tables(db: Connection) -> None:
    db.execute(SQL((HERE / "tables.sql").read_text()))
    index = SQL("create index if not exists {} on {} ({})")
    for table in TABLES:
        for column in ("created_at", "updated_at"):
            db.execute(index.format(Identifier(f"{table}_{column}"), Identifier(table), Identifier(column)))


def is_empty(db: Connection) -> bool:
    return not any(db.execute(SQL("select from {} limit 1").format(Identifier(table))).rowcount for table in TABLES)


def fill(db: Connection, settings: Settings, now: datetime) -> None:
    open_shop(db, settings.start_date)
    trade_up_to(db, now, settings.timezone)


def open_shop(db: Connection, first_day: date, orders_a_day: int = ORDERS_A_DAY, seed: int = 1) -> None:
    """Hand the shop to the generator, unless it has been already or holds someone's own rows."""
    if is_empty(db):
        query = "insert into demo.calendar select %s, %s, %s, %s where not exists (select from demo.calendar)"
        db.execute(query, [first_day, first_day - ONE_DAY, orders_a_day, seed])


def trade(db: Connection, until: date, zone: ZoneInfo) -> None:
    """Trade each day that has not been traded, up to and including `until`."""
    trade_up_to(db, _midnight(until + ONE_DAY, zone), zone)


def trade_up_to(db: Connection, end: datetime, zone: ZoneInfo) -> None:
    today = end.astimezone(zone).date()
    with db.transaction():
        query = "select opened_on, traded_until, traded_to, orders_a_day, seed from demo.calendar for update"
        calendar = db.execute(query).fetchone()
        if not calendar:
            return
        opened_on, traded_until, traded_to, orders_a_day, seed = calendar
        first = traded_until + ONE_DAY
        start = traded_to or _midnight(first, zone)
        if start >= end:
            return
        script = SQL((HERE / "trade.sql").read_text()).format(
            opened_on=opened_on,
            first=(first - opened_on).days,
            last=(today - opened_on).days,
            start=start,
            end=end,
            is_opening=start == _midnight(opened_on, zone),
            zone=zone.key,
            size=orders_a_day,
            joiners=orders_a_day // 4 + 1,
            salt=seed * 100,
        )
        db.execute(script)
        db.execute("update demo.calendar set traded_until = %s, traded_to = %s", [today - ONE_DAY, end])
    if today > first:
        db.execute(SQL("analyze {}").format(SQL(", ").join(map(Identifier, TABLES))))


def _midnight(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)
