"""Each test process gets a Postgres and an S3 server of its own, apart from any stack that `make up` has started."""

import os
import random

import pytest

from daybook.stack.environment import QUIET
from tests.support.project import ROOT

for name in list(os.environ):
    if name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_", "PG", "AWS_")) and name != "AWS_CA_BUNDLE":
        del os.environ[name]
os.environ.update(QUIET)

# These tests run the engine on the demo shop, so a clone that has removed the demo has none of them.
if not (ROOT / "include" / "shop").exists():
    pytest.exit("Daybook's own tests need the demo, which this project has removed. Yours run with `dbt test`.", 0)


def pytest_addoption(parser):
    parser.addoption("--shuffle", type=int, metavar="SEED", help="Run the tests in the random order of this seed.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    seed = config.getoption("shuffle")
    if seed is not None:
        random.Random(seed).shuffle(items)
    # The live tests share one stack, so they run in one process.
    for item in items:
        if "live" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("live"))


@pytest.fixture(scope="session")
def storage():
    from tests.support.storage import Storage

    with Storage() as started:
        with started.superuser() as db:  # no test cuts the power
            db.execute("alter system set fsync = off")
            db.execute("select pg_reload_conf()")
        yield started


@pytest.fixture
def world(storage):
    """An empty shop, lake and warehouse, and a fresh copy of the project."""
    with storage.world() as fresh:
        yield fresh
