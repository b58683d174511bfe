"""The shop and a second source, `side`, with a mart of each, a mart over both, and a group with a mart below it."""

import io
from contextlib import suppress

from daybook.core.errors import KeptBack
from daybook.operations.past import export, history
from tests.support.shop import at

MARTS = "dbt_project/models/marts"
SOURCE = """connection: shop
tables:
  fees:
    key: [fee_id]
    cursors: [created_at, updated_at]
    columns: {fee_id: bigint, amount: integer, created_at: timestamptz, updated_at: timestamptz}
"""
MODELS = {
    "side_fees": """{{ config(unique_key='fee_id') }}
        select fee_id, amount from {{ touched(source('side', 'fees'), 'fee_id') }}""",
    "net": """{{ config(unique_key='order_id') }}
        select order_id, (orders.amount - fees.amount)::int as amount
        from {{ ref('fct_orders') }} orders join {{ ref('side_fees') }} fees on fee_id = order_id""",
    "ops_orders": """{{ config(unique_key='order_id', group='ops') }}
        select order_id, amount::int from {{ touched(ref('fct_orders'), 'order_id') }}""",
    "ops_total": "select 0 as id, coalesce(sum(amount), 0)::int as amount from {{ ref('ops_orders') }}",
}
PROPERTIES = """
sources: [{name: side, schema: raw_side, tables: [{name: fees}]}]
groups: [{name: ops, owner: {name: operations}}]
"""
CHECK = (
    "checks: [{{name: {}, severity: block, type: expect_column_values_to_be_between, kwargs: {{column: amount, {}}}}}]"
)
SUITES = {
    "side/fees": "model: side_fees\n" + CHECK.format("fee_not_negative", "min_value: 0"),
    "models/net": CHECK.format("no_loss", "min_value: 0"),
    "models/ops_orders": CHECK.format("not_huge", "max_value: 999"),
}
QUERIES = {
    "fct_orders": "order_id",
    "side_fees": "fee_id",
    "net": "order_id",
    "ops_orders": "order_id",
    "ops_total": "id",
}


class TwoSources:
    def __init__(self, world):
        self.world = world
        world.shop(
            "create table fees (fee_id bigint primary key, amount int, created_at timestamptz, updated_at timestamptz)"
        )
        world.write("include/sources/side.yml", SOURCE)
        world.write(f"{MARTS}/two_sources.yml", PROPERTIES)
        for name, text in MODELS.items():
            world.write(f"{MARTS}/{name}.sql", text)
        for name, text in SUITES.items():
            world.write(f"include/expectations/{name}.yml", text)

    def fee(self, fee_id, when, amount):
        self.world.shop("insert into fees values (%s, %s, %s, %s)", [fee_id, amount, at(when), at(when)])

    def seen(self):
        """Each table's amounts, by key."""
        return {
            table: dict(self.world.read(f"select {key}, amount::int from analytics.{table}"))
            for table, key in QUERIES.items()
            if self.world.read(f"select to_regclass('analytics.{table}')")[0][0]
        }

    def try_run(self, source, first, last=None, **options):
        """None if it is blocked."""
        with suppress(KeptBack):
            return self.world.run_source(source, first, last, **options)
        return None


def shown(world, table, when, role="analyst", is_exact=False):
    """What `daybook show` prints."""
    site = world.site
    file = io.BytesIO()
    with site.warehouse() as db:
        record = history.record_of(site, db, history.find(site.settings, db, str(when)))
        with history.table_at(site, db, record, table) as then:
            history.require_readable(db, role, then)
            export.write_csv(db, then, file, is_exact)
    return file.getvalue().decode()
