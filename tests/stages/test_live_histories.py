"""A writer commits all through the runs. Each publication must equal the source as one of its commits left it."""

import os
import random
import signal
import threading
import time
from unittest.mock import patch

import psycopg
import pytest

from daybook.core.days import Days
from daybook.extract.daily import extract, extract_today
from daybook.extract.database.reading import Reading
from daybook.extract.postgres.log.following import Log
from daybook.ledger import landings
from tests.support.clock import daily, nth, on, refresh, set_clock, use_the_log, world_ahead
from tests.support.stages import in_process

IS_SOAK = bool(os.environ.get("SOAK"))
SEEDS, STEPS = (10, 16) if IS_SOAK else (1, 5)
# Before a table has landed, after all have, and after that is noted but before the slot has moved.
CRASHES = [(Reading, "by_key"), (landings, "finish"), (Log, "confirm")]


def extract_until_killed(site, crash, day):
    """With no day, as a refresh does."""
    with patch.object(*CRASHES[crash], side_effect=lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)):
        if day:
            extract(site, site.sources["shop"], Days(day, day))
        else:
            extract_today(site, site.sources["shop"])


class Writer(threading.Thread):
    """Each commit changes an order and its payment, and puts its own number in the name of product 1."""

    def __init__(self, world, chance, has_log):
        super().__init__()
        self.world, self.chance, self.has_log = world, chance, has_log
        self.now = on(1)
        self.states = [{}]
        self.is_done = threading.Event()
        self.at_rest = threading.Lock()
        world.insert("products", self.now, product_id=1, sku="clock", name="0")

    def run(self):
        with psycopg.connect(self.world.shop_url) as db:
            while not self.is_done.is_set():
                with self.at_rest, db.transaction():
                    self.states.append(self.change(db, dict(self.states[-1])))
                    db.execute("update products set name = %s, updated_at = %s", [len(self.states) - 1, self.now])
                time.sleep(0.05)

    def change(self, db, orders):
        key, amount = self.chance.randint(1, 40), self.chance.randint(1, 99)
        values = {"key": key, "amount": amount, "now": self.now}
        # Only the log can see a delete of any row, or an edit that moves no cursor.
        action = self.chance.choice(["delete", "silent", "edit"]) if self.has_log else "edit"
        if key not in orders:
            db.execute("insert into orders values (%(key)s, null, 'paid', 'x', 'EUR', %(amount)s, %(now)s)", values)
            db.execute("insert into payments values (%(key)s, %(key)s, 'card', %(amount)s, %(now)s)", values)
        elif action == "delete":
            for table in ("orders", "payments"):
                db.execute(f"delete from {table} where order_id = %(key)s", values)
            return {each: value for each, value in orders.items() if each != key}
        else:
            touch = ", updated_at = %(now)s" if action == "edit" else ""
            for table in ("orders", "payments"):
                db.execute(f"update {table} set amount = %(amount)s {touch} where order_id = %(key)s", values)
        return orders | {key: amount}


@pytest.mark.parametrize("has_log", [True, False])
@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.long
def test_each_publication_equals_the_source_at_its_snapshot(storage, seed, has_log):
    chance = random.Random(seed)
    with world_ahead(storage) as world:
        if has_log:
            use_the_log(world)
        writer = Writer(world, random.Random(seed), has_log)
        writer.start()
        try:
            today = 1
            for step in range(STEPS):
                is_daily = step % 4 == 0
                today += is_daily
                with writer.at_rest:
                    writer.now = on(today, f"{3 + step % 4:02}:00")
                    committed = len(writer.states) - 1
                if step % 2 or chance.random() < 0.3:
                    set_clock(world, writer.now)
                    crash = chance.randrange(len(CRASHES) if has_log else len(CRASHES) - 1)
                    process = in_process(extract_until_killed, world, crash, nth(today - 1) if is_daily else None)
                    process.join()
                    assert process.exitcode == -signal.SIGKILL
                if is_daily:
                    daily(world, today - 1)
                else:
                    refresh(world, writer.now)
                [(seen,)] = world.read("select name::int from analytics.dim_product")
                assert seen >= committed
                assert world.orders("amount, paid_amount") == {k: (v, v) for k, v in writer.states[seen].items()}
        finally:
            writer.is_done.set()
            writer.join()
