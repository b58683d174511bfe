"""One story on both sides of an upgrade. It uses only the commands and the SQL that the manual gives."""

import json

from tests.support import oracle
from tests.support.shop import day, query

SETTINGS = {"DAYBOOK_START_DATE": "2026-03-01", "DAYBOOK_RETRY_SECONDS": "1"}
MART = """
{{ config(unique_key='customer_id') }}
select customer_id, sum(amount) as spent, max({{ business_date("timestamptz '2026-03-01 12:00Z'") }}) as since
from {{ touched(ref('fct_orders'), 'customer_id') }}
group by customer_id
"""


def spend(live):
    return dict(live.read("select customer_id, spent from analytics.spend"))


def use_the_old_release(live):
    """Leaves day 1 published, with an accept, a quarantine, an erasure and a mart of one's own, and day 2 blocked."""
    live.set_paused("report_cfo_daily", True)
    (live.home / "dbt_project/models/marts/spend.sql").write_text(MART)
    for customer_id in (1, 2):
        live.customer(customer_id, 1, "new", email=f"customer{customer_id}@example.com")
    live.order(1, 1, 10, customer_id=1)
    live.order(2, 1, -2, customer_id=1)
    live.order(3, 1, -3, customer_id=2)
    live.order(4, 1, 40, customer_id=2)
    live.sh("daybook run 2026-03-01", exit_code=1)
    live.sh("daybook accept orders 2 --why 'a write-off'")
    live.sh("daybook quarantine orders 3 --why 'a test order'")
    live.sh("daybook erase customers 1 --why 'asked to'")
    live.order(5, 2, -5, customer_id=2)
    live.sh("daybook run 2026-03-02", exit_code=1)
    assert spend(live) == {1: 8, 2: 40}
    live.published = (live.orders("fct_orders::text"), live.sales())


def carry_on(live):
    assert (live.orders("fct_orders::text"), live.sales()) == live.published
    status = json.loads(live.sh("daybook status --json"))
    assert "key 5;" in status["failing_checks"][0]["message"]
    assert len(status["alerts"]) == 1

    live.set_paused("report_cfo_daily", False)
    live.update("orders", 5, amount=5)
    live.update("orders", 1, when=2, amount=11)
    live.sh("daybook run 2026-03-01 2026-03-02 --reextract")
    assert live.orders() == {1: 11, 2: -2, 4: 40, 5: 5}
    assert spend(live) == {1: 9, 2: 45}
    assert json.loads(live.sh("daybook status --json"))["alerts"] == []
    live.settle()
    assert b"2026-03-01,north,EUR,3,49.0000" in live.store("s3://reports").read(f"cfo_daily/dt={day(1)}/sales.csv")

    published = oracle.everything(live.reader_url)
    query(live.superuser_url, "drop database warehouse with (force)")
    assert "Restored publication" in live.sh("daybook restore")
    assert oracle.everything(live.reader_url) == published
    assert spend(live) == {1: 9, 2: 45}
    decisions = live.sh("daybook decisions")
    assert all(why in decisions for why in ("a write-off", "a test order", "asked to"))
    emails = live.warehouse("select distinct customer_id, email from raw_shop.customers order by 1")
    assert emails == [(1, None), (2, "customer2@example.com")]
