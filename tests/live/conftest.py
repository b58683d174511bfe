import pytest


@pytest.fixture(autouse=True)
def quiet_report(live):
    """The report takes a core for some seconds after each publication, so it only runs in the tests about it."""
    live.set_paused("report_cfo_daily", True)
