"""What 0.1.0 stored opens whole. tests/deploy has the same story on a whole stack."""

import os
import subprocess
import sys

import pytest

from daybook.core.errors import Blocked
from daybook.operations.project.upgrade import upgrade_files
from daybook.operations.restore import restore
from daybook.stack import bootstrap, databases
from tests.support import oracle, releases, upgrade

# Runs in a copy of that release, with its own test support.
USE = """
from contextlib import suppress
from types import SimpleNamespace

from daybook import erase
from daybook.errors import Blocked
from daybook.settings import load_settings
from daybook.sources import find_table
from daybook.stack import bootstrap
from tests.support.world import World

world = World(SimpleNamespace(state=SimpleNamespace(database_url=print)), load_settings())
bootstrap.prepare_warehouse(world.site)
with suppress(Blocked):
    world.run(1)
world.decide("accept", "orders", 2)
world.decide("quarantine", "orders", 3)
erase.erase(world.site, find_table(world.site.sources, "customers"), "1", "asked to", "tester")
world.finish()
with suppress(Blocked):
    world.run(2)
"""


@pytest.mark.parametrize("is_lost_first", [False, True])
def test_the_lake_the_ledger_and_the_warehouse_of_format_1_carry_on(world, tmp_path, is_lost_first):
    releases.check_out("0.1.0", tmp_path)
    releases.install_what_it_lacks(tmp_path)
    (tmp_path / "dbt_project/models/marts/spend.sql").write_text(upgrade.MART)
    for customer_id in (1, 2):
        world.customer(customer_id, 1, "new", email=f"customer{customer_id}@example.com")
    for order_id, number, amount, customer_id in [(1, 1, 10, 1), (2, 1, -2, 1), (3, 1, -3, 2), (4, 2, -4, 2)]:
        world.order(order_id, number, amount, customer_id=customer_id)
    with world.storage.superuser() as db:
        db.execute("drop database warehouse with (force)")
    databases.create_warehouse(world.storage.state)
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("DAYBOOK_", "DBT_"))}
    variables |= upgrade.SETTINGS | {"DAYBOOK_LAKE_URL": world.settings.lake_url, "PYTHONPATH": "include"}
    subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=variables, check=True)
    assert upgrade.spend(world) == {1: 8}
    sales = world.sales()

    upgrade_files(tmp_path)
    world.settings = world.settings.model_copy(update={"home": tmp_path})
    bootstrap.prepare_warehouse(world.site)
    if is_lost_first:
        world.lose_warehouse()
        restore(world.site)
    assert (world.sales(), upgrade.spend(world)) == (sales, {1: 8})
    with pytest.raises(Blocked, match="key 4;"):
        world.run(2)
    world.update("orders", 4, amount=4)
    world.run(2)
    assert world.orders() == {1: 10, 2: -2, 4: 4}
    assert upgrade.spend(world) == {1: 8, 2: 4}
    emails = world.warehouse("select customer_id, email from raw_shop.customers order by 1")
    assert emails == [(1, None), (2, "customer2@example.com")]

    published = oracle.dump(world.warehouse_url)
    world.lose_warehouse()
    restore(world.site)
    assert oracle.dump(world.warehouse_url) == published
