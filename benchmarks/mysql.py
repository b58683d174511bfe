"""Orders from MySQL, through Parquet in S3, to an indexed table."""

import os
import sys
from statistics import median

from benchmarks.ingest import shop_of, timed
from benchmarks.platform import peers_python
from tests.support.databases import Database, mysql_server

ROWS = 2_000_000
ORDERS = """
    create table orders (
        order_id bigint primary key, customer_id bigint, status varchar(20), region varchar(20), currency char(3),
        amount decimal(18,4), created_at timestamp(6) null, updated_at timestamp(6) null
    );
    set global time_zone = '+00:00';
    set cte_max_recursion_depth = {rows};
    insert into orders
    with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < {rows})
    select n, nullif(n * 7919 % 400000, 0), elt(1 + n % 4, 'placed', 'paid', 'shipped', 'delivered'),
        elt(1 + n % 5, 'uk', 'dach', 'france', 'nordics'), elt(1 + n % 3, 'GBP', 'EUR', 'USD'),
        crc32(n) % 65536 / 100, placed_at, placed_at + interval n % 600 second
    from (
        select n, timestamp '2026-03-01 00:00:00' + interval n * 2588400 div {rows} second as placed_at from numbers
    ) as placed;
    create index by_creation on orders (created_at);
    create index by_update on orders (updated_at);
    analyze table orders
"""
TOTALS = "select count(*), sum(amount), unix_timestamp(max(updated_at)) from orders"


def against_dlt() -> dict[str, float]:
    peers = peers_python()
    with mysql_server("mysql") as port, shop_of(0) as world:
        source = Database(world, port)
        source.sql(ORDERS.format(rows=ROWS))
        source.sql("create user bench@'127.0.0.1' identified by 'bench'; grant select on app.* to bench@'127.0.0.1'")
        file = world.home / "include/sources/shop.yml"
        file.write_text(f"kind: mysql\n{file.read_text()}")
        os.environ["AIRFLOW_CONN_SHOP"] = f"mysql://bench:bench@127.0.0.1:{port}/app"
        ways = {"daybook": sys.executable, "dlt": peers}
        expected = source.sql(TOTALS)
        rounds = [{way: timed(world, python, way, expected) for way, python in ways.items()} for _ in range(3)]
    ours, theirs = (median(each[way][0] for each in rounds) for way in ways)
    return {"mysql_vs_dlt": theirs / ours, "mysql_daybook_seconds": ours, "mysql_dlt_seconds": theirs}
