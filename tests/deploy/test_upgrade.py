"""A clone of each released version, in use, moves to this code with `git pull` and `make up`."""

import sys

import pytest

from tests.support import releases, upgrade
from tests.support.live import Live

pytestmark = pytest.mark.deploy

MAKE_UP = ["make", "up", f"PYTHON={sys.executable}"]


@pytest.mark.parametrize("release", releases.COMMITS)
def test_all_that_a_release_stored_opens_whole_and_carries_on(release):
    live = Live()
    releases.check_out(release, live.home)
    with live.disposable():
        live.start_with([*MAKE_UP, "DEMO=0"], **upgrade.SETTINGS)
        upgrade.use_the_old_release(live)
        releases.pull(release, live.home)
        live.start_with(MAKE_UP)
        upgrade.carry_on(live)
