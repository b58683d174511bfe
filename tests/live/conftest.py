"""The tests that ask for `live` share one stack. Each finds it as `daybook up --no-demo` left it."""

import pytest

from tests.support.leaks import airflow_tables, leaks, written_files
from tests.support.live import Live
from tests.support.pager import ROUTES
from tests.support.servers import Inbox, serving
from tests.support.snapshot import Snapshot


@pytest.fixture(scope="package")
def live():
    """The whole platform, with an empty shop and idle schedules. An idle Airflow is still too busy to leave running."""
    with Live() as started:
        yield started


@pytest.fixture(scope="package")
def snapshot(live):
    return Snapshot(live)


@pytest.fixture(autouse=True)
def clean_slate(request):
    if "live" not in request.fixturenames:  # it starts a stack of its own
        yield
        return
    live = request.getfixturevalue("live")
    request.getfixturevalue("snapshot").restore()
    # The report takes a core for some seconds after each publication, so it only runs in the tests about it.
    live.set_paused("report_cfo_daily", True)
    yield
    # Any command may leak a secret, so what each test leaves is searched before it is cleared away.
    assert leaks(live, written_files(live)) == []
    if live.is_up():
        assert leaks(live, airflow_tables(live)) == []


@pytest.fixture
def pager(live):
    """A server that takes the alerts. Its `hook` takes the events and the heartbeat."""
    with serving(Inbox) as alerts, serving(Inbox) as hook:
        urls = {
            "pager": f"{alerts.url}/".replace("http", "json"),
            "ready": f"{hook.url}/ready",
            "monitor": f"{hook.url}/ping",
        }
        for name, url in urls.items():
            connection = {"connection_id": name, "conn_type": "generic", "password": url}
            live.airflow.call("POST", "connections", body=connection)
        live.configure(ROUTES)
        alerts.hook = hook
        yield alerts
