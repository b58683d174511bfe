"""Random failures, mends, rollbacks and restores on two sources. What readers must see is worked out in Python."""

import csv
import os
import random

import pytest

from daybook.operations.past.rollback import roll_back
from daybook.operations.restore import restore
from tests.support.two_sources import MARTS, MODELS, QUERIES, TwoSources, shown

IS_SOAK = bool(os.environ.get("SOAK"))
SEEDS, STEPS = (20, 25) if IS_SOAK else (1, 7)
# Each has values that fail a check: the shop's, the group's, the side's, and that of the mart over both.
ORDER_AMOUNTS = [100, 200, 300, 400, 500, -1, 1000]
FEE_AMOUNTS = [1, 2, 3, 4, 5, -1, 450]
KEYS = (1, 2)


class Story:
    def __init__(self, world, chance):
        self.world, self.chance = world, chance
        self.two = TwoSources(world)
        self.loaded = {"shop": dict.fromkeys(KEYS, 100), "side": dict.fromkeys(KEYS, 1)}
        self.is_broken = self.is_held = False
        for key in KEYS:
            world.order(key, 1, 100)
            self.two.fee(key, 1, 1)
        world.extract(1, source="side")
        world.run(1)
        self.expected = self.rebuilt()
        self.publications = {}

    def rebuilt(self):
        orders, fees = self.loaded["shop"], self.loaded["side"]
        return {
            "fct_orders": dict(orders),
            "side_fees": dict(fees),
            "net": {key: orders[key] - fees[key] for key in KEYS},
            "ops_orders": dict(orders),
            "ops_total": {0: sum(orders.values())},
        }

    def failures(self):
        """For each: the sources whose runs fail, and the tables that are kept back."""
        tables = self.rebuilt()
        if min(tables["fct_orders"].values()) < 0:
            yield {"shop"}, {"fct_orders", "net", "ops_orders", "ops_total"}
        if min(tables["side_fees"].values()) < 0:
            yield {"side"}, {"side_fees", "net"}
        if min(tables["net"].values()) < 0:
            yield {"shop", "side"}, {"net"}
        if self.is_broken or max(tables["ops_orders"].values()) > 999:
            yield {"shop"}, {"ops_orders", "ops_total"}

    def run(self, amounts=None, source=None):
        source = source or self.chance.choice(["shop", "side"])
        table, choices = ("orders", ORDER_AMOUNTS) if source == "shop" else ("fees", FEE_AMOUNTS)
        amounts = amounts or {self.chance.choice(KEYS): self.chance.choice(choices)}
        for key, amount in amounts.items():
            self.world.update(table, key, amount=amount)
        self.loaded[source] |= amounts
        outcome = self.two.try_run(source, 1, reextract=True)

        failures = list(self.failures())
        assert (outcome is None) == any(source in sources for sources, _ in failures)
        assert not outcome or outcome.is_held == self.is_held
        kept = set(QUERIES) if self.is_held else {table for _, tables in failures for table in tables}
        self.expected |= {table: rows for table, rows in self.rebuilt().items() if table not in kept}

    def break_or_mend_the_group(self):
        self.is_broken = not self.is_broken
        self.world.write(f"{MARTS}/ops_orders.sql", MODELS["ops_orders"] + " where nonsense" * self.is_broken)
        self.run()

    def roll_back_or_approve(self):
        if self.is_held:
            self.world.approve(*self.world.holds())
            self.is_held = False
            self.run()
        elif earlier := sorted(self.publications)[:-1]:
            number = self.chance.choice(earlier)
            roll_back(self.world.site, str(number), "a test", "tester")
            self.expected, self.is_held = dict(self.publications[number]), True

    def restore(self):
        self.world.lose_warehouse()
        restore(self.world.site)

    def check(self):
        assert self.two.seen() == self.expected
        [(latest,)] = self.world.warehouse("select max(publication_id) from daybook.publications")
        assert self.publications.setdefault(latest, dict(self.expected)) == self.expected

    def check_the_past(self):
        for number, tables in self.publications.items():
            for table, key in QUERIES.items():
                rows = csv.DictReader(shown(self.world, table, number).splitlines())
                assert {int(row[key]): float(row["amount"]) for row in rows} == tables[table]


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.long
def test_readers_see_only_what_has_passed_and_the_lake_remembers_it(world, seed):
    chance = random.Random(seed)
    story = Story(world, chance)
    story.check()
    steps = [story.run, story.break_or_mend_the_group, story.roll_back_or_approve, story.restore]
    for step in chance.choices(steps, weights=[6, 1, 2, 1], k=STEPS):
        step()
        story.check()

    if story.is_broken:
        story.break_or_mend_the_group()
        story.check()
    if story.is_held:
        story.roll_back_or_approve()
        story.check()
    for source, amount in (("shop", 700), ("side", 7)):
        story.run(dict.fromkeys(KEYS, amount), source)
        story.check()
    assert story.expected == story.rebuilt()
    story.check_the_past()
