"""What `analytics` must hold, worked out in plain SQL from tables shaped like the shop's."""

from datetime import UTC, datetime, timedelta

import psycopg

ORDER_DATE = "(o.created_at at time zone %(zone)s)::date"
SOLD = f"status <> 'cancelled' and {ORDER_DATE} <> all(%(incomplete)s::date[])"
EXPECTED = {
    "fct_orders": f"""
        select order_id, customer_id, status, region, currency, amount,
            coalesce((select sum(quantity * unit_price) from order_items where order_id = o.order_id), 0),
            coalesce((select sum(amount) from payments where order_id = o.order_id), 0), {ORDER_DATE}
        from orders o""",
    "fct_order_items": f"""
        select order_item_id, order_id, product_id, quantity, unit_price, {ORDER_DATE}
        from order_items join orders o using (order_id)""",
    "dim_product": "select product_id, sku, name, category from products",
    "dim_customer": "select customer_id, segment from customers",
    "dm_sales": f"""
        select {ORDER_DATE}, coalesce(region, 'unknown'), currency, count(*), sum(amount)
        from orders o where {SOLD} group by 1, 2, 3""",
    "dm_order_statuses": f"select {ORDER_DATE}, status, currency, count(*), sum(amount) from orders o group by 1, 2, 3",
    "dm_sales_cumulative": f"""
        select day, currency,
            (select sum(amount) from orders o
                where {SOLD} and currency = d.currency and {ORDER_DATE} <= day)
        from (select distinct {ORDER_DATE} as day, currency from orders o where {SOLD}) d""",
}
PUBLISHED = {
    "fct_orders": "order_id, customer_id, status, region, currency, amount, items_amount, paid_amount, order_date",
    "fct_order_items": "order_item_id, order_id, product_id, quantity, unit_price, order_date",
    "dim_product": "product_id, sku, name, category",
    "dim_customer": "customer_id, segment",
    "dm_sales": "business_date, region, currency, orders, revenue",
    "dm_order_statuses": "order_date, status, currency, orders, amount",
    "dm_sales_cumulative": "business_date, currency, revenue_to_date",
}


def expected(url, zone, schema="public", incomplete=()):
    """`incomplete` are the days that have not been read since their end."""
    params = {"zone": zone, "incomplete": list(incomplete)}
    with psycopg.connect(url, options=f"-c search_path={schema}") as db:
        return {name: _sorted(db.execute(text, params)) for name, text in EXPECTED.items()}


def published(url):
    with psycopg.connect(url) as db:
        return {
            name: _sorted(
                db.execute(f"select {columns} from analytics.{name} {'where is_current' * (name == 'dim_customer')}")
            )
            for name, columns in PUBLISHED.items()
        }


def everything(url, schema="analytics"):
    """Every column of every mart."""
    with psycopg.connect(url) as db:
        return {name: _sorted(db.execute(f"select * from {schema}.{name}")) for name in PUBLISHED}


def dump(url):
    """Each published table's columns, rows, grants, indexes and comments."""
    tables = """
        select oid::regclass::text, array(select unnest(relacl)::text order by 1), obj_description(oid, 'pg_class'),
            array(select pg_get_indexdef(indexrelid) from pg_index where indrelid = oid order by 1),
            array(
                select row(attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum))::text
                from pg_attribute where attrelid = oid and attnum > 0 and not attisdropped order by attnum
            )
        from daybook.published_tables join pg_class on oid = relation
    """
    with psycopg.connect(url) as db:
        return {
            name: (facts, sorted(db.execute(f"select row(t.*)::text from {name} t")))
            for name, *facts in db.execute(tables).fetchall()
        }


def _sorted(rows):
    return sorted(rows, key=lambda row: [(value is None, value) for value in row])


def customer_versions(observations):
    """One customer's (segment, valid_from, valid_to), from each (observed_at, updated_at, segment, is_gone)."""
    versions, updates, previous = [], [], "gone"
    for observed_at, updated_at, segment, is_gone in observations:
        updated_at = updated_at if updated_at and updated_at <= observed_at else None
        state = "gone" if is_gone else (segment,)
        if state != previous:
            if not versions:
                start = datetime(1900, 1, 1, tzinfo=UTC)
            elif updated_at and all(updated_at > each for each in [*updates, versions[-1][1]]):
                start = updated_at
            else:
                start = max(observed_at, versions[-1][1] + timedelta(microseconds=1))
            versions.append((state, start))
        previous = state
        updates += [updated_at] if updated_at else []
    ends = [start for _, start in versions[1:]] + [None]
    return [(state[0], start, end) for (state, start), end in zip(versions, ends, strict=False) if state != "gone"]
