"""What a change would do, as an analyst's login and a checkout can tell."""

import pytest

from daybook.cli.support.differences import as_markdown
from daybook.core.errors import KeptBack
from daybook.core.site import Site
from daybook.operations.comparing.preview import preview
from tests.support import oracle
from tests.support.two_sources import MARTS


def test_changed_models_and_their_descendants_are_built_checked_and_compared(world):
    shouted = "select customer_id, upper(full_name) as shout, 1 as n from {{ source('shop', 'customers') }}"
    world.write(f"{MARTS}/shouted.sql", shouted)
    world.shop("insert into customers values (1, null, 'Ada', null, '2026-03-01 12:00Z')")
    world.order(1, 1, 4321)
    world.order(2, 1, -5)
    with pytest.raises(KeptBack):
        world.run(1)
    world.decide("accept", "orders", 2)
    world.finish()
    published = oracle.dump(world.warehouse_url)

    world.edit(f"{MARTS}/fct_orders.sql", "    orders.amount,", "    (orders.amount * 2)::numeric(18, 4) as amount,")
    world.edit(f"{MARTS}/shouted.sql", "1 as n", "1 + 0 as n")
    (world.home / MARTS / "dim_product.sql").rename(world.home / "dbt_project/models/staging/dim_product.sql")
    world.write(
        "include/expectations/models/dm_sales.yml",
        "checks: [{name: modest, severity: block, type: expect_column_values_to_be_between,"
        " kwargs: {column: revenue, max_value: 5000}}]",
    )
    found = preview(Site(world.settings, lambda _: world.analyst_url))

    assert {"fct_orders", "dm_sales", "dm_sales_cumulative"} <= set(found.built)
    assert "dim_customer" not in found.built
    blocks = [each.headline for each in found.problems if each.severity == "block"]
    assert blocks == ["1 row of dm_sales fails `modest`."]
    by_table = {each.table: each for each in found.differences}
    assert by_table["dm_sales"].totals[0].sums["revenue"] == (4316, 8632)
    assert by_table["dim_product"].remark == "no longer published"
    assert (by_table["shouted"].added, by_table["shouted"].remark.rpartition(": ")[2]) == (0, "shout")
    markdown = as_markdown(found.differences)
    assert "`revenue` +100.00%" in markdown
    assert not any(value in markdown for value in ("4321", "4,321", "4,316", "EUR", "north"))
    assert oracle.dump(world.warehouse_url) == published
