"""`daybook up` after the stack has lost what it remembers."""

import pytest

from tests.support.live import Live
from tests.support.shop import query

pytestmark = pytest.mark.deploy


def test_up_goes_on_without_airflows_database_or_the_state_file():
    with Live() as live:
        live.order(1, 1, 10)
        live.sh("daybook run 2026-03-01")
        query(live.superuser_url, "drop database airflow with (force)")
        (live.home / ".daybook/state.json").unlink()
        live.up()
        live.order(2, 2, 20)
        live.sh("daybook run 2026-03-02")
        assert live.orders() == {1: 10, 2: 20}
