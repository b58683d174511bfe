"""Each kind of check that a suite may have, failing."""

import json
from datetime import date

import psycopg
import pytest
import yaml
from great_expectations.expectations import registry

from daybook.core.errors import Blocked, Refused
from daybook.operations.gate import audit

SUITE = "include/expectations/shop/orders.yml"
REGION = {"column": "region"}
AMOUNT = {"column": "amount"}
PAIR = {"column_A": "amount", "column_B": "order_id"}
BOTH = {"column_list": ["amount", "order_id"]}
# Orders 1 to 6 are published first. Each check fails on the order 7 that follows, and names these keys.
NAMING = {
    "column_pair_values_a_to_be_greater_than_b": ({"column_A": "order_id", "column_B": "amount"}, [7]),
    "column_pair_values_to_be_equal": (PAIR, [7]),
    "column_pair_values_to_be_in_set": (PAIR | {"value_pairs_set": [[1, 1]]}, [7]),
    "column_value_lengths_to_be_between": (REGION | {"max_value": 2}, [7]),
    "column_value_lengths_to_equal": (REGION | {"value": 2}, [7]),
    "column_value_z_scores_to_be_less_than": (AMOUNT | {"threshold": 2, "double_sided": True}, [7]),
    "column_values_to_be_between": ({"column": "order_date", "max_value": date(2026, 3, 1)}, [7]),
    "column_values_to_be_in_set": (REGION | {"value_set": ["it's", "100%"]}, [7]),
    "column_values_to_be_null": ({"column": "order_id"}, [7]),
    "column_values_to_be_unique": (REGION, [1, 7]),
    "column_values_to_match_like_pattern": (REGION | {"like_pattern": "%'x"}, [7]),
    "column_values_to_match_like_pattern_list": (REGION | {"like_pattern_list": ["a%", "b%"]}, [7]),
    "column_values_to_match_regex": (REGION | {"regex": r"^\d+:a$"}, [7]),
    "column_values_to_match_regex_list": (REGION | {"regex_list": [r"^\d"]}, [7]),
    "column_values_to_not_be_in_set": (REGION | {"value_set": ["o'hare"]}, [7]),
    "column_values_to_not_be_null": ({"column": "customer_id"}, [7]),
    "column_values_to_not_be_outliers": (AMOUNT, [7]),
    "column_values_to_not_match_like_pattern": (REGION | {"like_pattern": "o'%"}, [7]),
    "column_values_to_not_match_like_pattern_list": (REGION | {"like_pattern_list": ["o'%"]}, [7]),
    "column_values_to_not_match_regex": (REGION | {"regex": r"\w'"}, [7]),
    "column_values_to_not_match_regex_list": (REGION | {"regex_list": ["'"]}, [7]),
    "compound_columns_to_be_unique": ({"column_list": ["region", "status"]}, [1, 7]),
    "multicolumn_sum_to_equal": (BOTH | {"sum_total": 2}, [7]),
    "multicolumn_values_to_be_equal": (BOTH, [7]),
    "select_column_values_to_be_unique_within_record": ({"column_list": ["items", "paid_amount"]}, [7]),
}
# Each of these fails on all seven orders together.
OF_ALL = {
    "column_distinct_values_to_be_in_set": REGION | {"value_set": ["o'hare"]},
    "column_distinct_values_to_contain_set": REGION | {"value_set": ["x"]},
    "column_distinct_values_to_equal_set": REGION | {"value_set": ["o'hare"]},
    "column_kl_divergence_to_be_less_than": {
        "column": "status",
        "partition_object": {"values": ["paid", "placed"], "weights": [0.1, 0.9]},
        "threshold": 0.1,
    },
    "column_max_to_be_between": {"column": "order_date", "max_value": date(2026, 3, 1)},
    "column_mean_to_be_between": AMOUNT | {"min_value": 500},
    "column_median_to_be_between": AMOUNT | {"min_value": 500},
    "column_min_to_be_between": AMOUNT | {"min_value": 500},
    "column_most_common_value_to_be_in_set": REGION | {"value_set": ["x"]},
    "column_proportion_of_non_null_values_to_be_between": {"column": "customer_id", "min_value": 0.5},
    "column_proportion_of_unique_values_to_be_between": REGION | {"min_value": 1},
    "column_quantile_values_to_be_between": AMOUNT
    | {"quantile_ranges": {"quantiles": [0.5], "value_ranges": [[9, 999]]}},
    "column_stdev_to_be_between": AMOUNT | {"max_value": 1},
    "column_sum_to_be_between": AMOUNT | {"max_value": 900},
    "column_to_exist": {"column": "nothing"},
    "column_type_to_be": AMOUNT | {"type_": "TEXT"},
    "column_unique_value_count_to_be_between": REGION | {"max_value": 1},
    "column_values_to_be_in_type_list": AMOUNT | {"type_list": ["TEXT"]},
    "column_values_to_be_of_type": AMOUNT | {"type_": "TEXT"},
    "table_column_count_to_be_between": {"max_value": 1},
    "table_column_count_to_equal": {"value": 1},
    "table_columns_to_match_ordered_list": {"column_list": ["x"]},
    "table_columns_to_match_set": {"column_set": ["x"]},
    "table_row_count_to_be_between": {"max_value": 6},
    "table_row_count_to_equal": {"value": 1},
}
OWN_QUERY = {"unexpected_rows_query": "select order_id from {batch} where order_id = 1"}


def write_suite(world, kinds, severity="warn"):
    checks = [{"name": kind, "severity": severity, "type": kind, "kwargs": kwargs} for kind, kwargs in kinds.items()]
    world.write(SUITE, yaml.safe_dump({"model": "fct_orders", "day": "order_date", "checks": checks}))


def test_every_type_of_expectation_fails_cleanly_or_is_refused_by_name(world):
    for order in range(1, 7):
        world.order(order, 1, order, region="o'hare" if order == 1 else f"r{order}")
    world.run(1)
    kinds = {name: kwargs for name, (kwargs, _) in NAMING.items()} | OF_ALL
    kinds = {f"expect_{name}": kwargs for name, kwargs in kinds.items()} | {"unexpected_rows_expectation": OWN_QUERY}
    write_suite(world, kinds)
    world.order(7, 2, 900, region="o'hare")
    world.run(2)
    found = world.warehouse("select check_name, keys from daybook.findings where table_name = 'orders'")
    keys = {name: [json.loads(key)["order_id"] for key in keys] for name, keys in found}
    assert keys == {kind: [] for kind in kinds} | {f"expect_{name}": keys for name, (_, keys) in NAMING.items()}

    world.warehouse("update daybook.builds set verdict = null")
    for kind in set(registry.list_registered_expectation_implementations()) - kinds.keys():
        write_suite(world, {kind: {}})
        with pytest.raises(Refused, match=f"{kind} cannot run"):
            audit(world.site)


@pytest.mark.parametrize("name", ["shop/orders.yaml", "shop/order.yml", "orders.yml", "shops/orders.yml"])
def test_a_suite_that_would_be_ignored_is_refused(world, name):
    world.write(f"include/expectations/{name}", "model: fct_orders")
    world.warehouse("update daybook.builds set verdict = null")
    with pytest.raises(Refused, match=f"{name} would be ignored"):
        audit(world.site)


def test_odd_dates_are_named_and_a_quarantine_outlasts_an_unlisted_column(world):
    world.shop("alter table orders add note text")
    world.edit("include/sources/shop.yml", "      region: text\n", "      region: text\n      note: text\n")
    for order, when in enumerate(["infinity", "-infinity", "20260-03-01 12:00Z"], 1):
        world.order(order, 1, created_at=when, note="a test")
    with pytest.raises(Blocked, match=r"`day_is_plausible` \(keys 1, 2, 3; order_date infinity"):
        world.run(1)
    world.decide("quarantine", "orders", 1, 2)
    world.decide("accept", "orders", 3)
    world.edit("include/sources/shop.yml", "      note: text\n", "")
    world.run(1, reextract=True)
    assert world.orders() == {3: 10}


def test_a_reader_with_an_older_snapshot_sees_values_in_a_retyped_column(world):
    mart = "dbt_project/models/marts/amounts.sql"
    world.write(mart, "select amount::integer as amount from {{ ref('fct_orders') }}")
    world.order(1, 1, 10)
    world.run(1)
    world.edit(mart, "integer", "bigint")
    with psycopg.connect(world.reader_url) as reader:
        reader.execute("set transaction isolation level repeatable read; select from analytics.dm_sales")
        world.finish()
        assert reader.execute("select amount from analytics.amounts").fetchall() == [(10,)]
