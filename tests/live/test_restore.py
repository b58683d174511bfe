"""The commands that an operator needs on a bad day."""

import pytest

from tests.support import oracle
from tests.support.shop import query


@pytest.mark.long
def test_erase_then_restore_after_the_database_is_dropped(live):
    live.insert("products", 27, product_id=1, sku="tea")
    live.order(1, 27)
    live.line(1, 1, 27)
    live.payment(1, 1, 27, 10)
    live.customer(900, 28, "new", email="customer900@example.com")
    live.order(900, 28, customer_id=900)
    live.sh("daybook run 2026-03-27 2026-03-28")
    log = live.home / ".daybook/logs/old.log"
    log.write_text("Key (email)=(customer900@example.com) is duplicated")
    assert '"raw_versions": 1' in live.sh("daybook erase customers 900 --why 'asked to'")
    assert log.read_text() == f"Key (email)=({'*' * 23}) is duplicated"
    live.settle()
    published = oracle.everything(live.reader_url)

    query(live.superuser_url, "drop database warehouse with (force)")
    assert "Restored publication" in live.sh("env -u AIRFLOW_CONN_SHOP daybook restore")
    assert oracle.everything(live.reader_url) == published
    assert live.warehouse("select segment, email from raw_shop.customers where customer_id = 900") == [("new", None)]
