"""Each feature through its command or its page, on a year of a small shop and of a large one. These have no peer."""

import httpx

from benchmarks.platform import Platform, seconds

SIZES = {"10k": 30, "500k": 1400}
SNAPSHOT = """
{% snapshot order_history %}
{{ config(unique_key='order_id', strategy='check', check_cols=['status'], schema='snapshots') }}
select order_id, status, amount from {{ ref('fct_orders') }}
{% endsnapshot %}
"""
# Each is run once, in this order, and must exit with that code.
COMMANDS = {
    "status": ("daybook status", 0),
    "verify": ("daybook verify", 0),
    "show": ("daybook show fct_orders --at 1 > /dev/null", 0),
    "diff_since": ("daybook diff --since 1 > /dev/null", 0),
    "reconcile": ("daybook reconcile", 0),
    "erase": ("daybook erase customers 1 --why timed --yes", 0),
    "restore": ("daybook restore --yes", 0),
    "rollback": ("daybook rollback 1 --why timed --yes", 0),
}


def at_size(platform: Platform) -> dict[str, float]:
    figures = {"year": platform.run(platform.trade(365))}
    platform.settle_down()
    figures["day"] = platform.run(platform.trade(1))
    (platform.home / "dbt_project/snapshots").mkdir()
    (platform.home / "dbt_project/snapshots/order_history.sql").write_text(SNAPSHOT)
    platform.run(platform.trade(1))
    days = platform.trade(1)
    figures["day_with_snapshot"] = platform.run(days)

    pages = {"health": "health", "report": f"report/{days.last}", "publication": "publications/1"}
    with httpx.Client(base_url=f"{platform.airflow.url}/daybook/", headers=platform.login("admin"), timeout=600) as web:
        for name, path in pages.items():
            figures[f"{name}_page"] = seconds(lambda path=path: web.get(path).raise_for_status())
    for name, (command, exit_code) in COMMANDS.items():
        figures[name] = platform.command(command, exit_code)
    platform.down()
    figures["up_again"] = seconds(platform.up)
    return figures


def each_size() -> dict[str, float]:
    figures = {}
    for size, orders_a_day in SIZES.items():
        with Platform(orders_a_day) as platform:
            figures |= {f"{name}_{size}_seconds": value for name, value in at_size(platform).items()}
    return figures
