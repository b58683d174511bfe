"""A state machine over the real stages. After each publication, `analytics` equals an oracle and a full refresh."""

import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from tests.support.history import LAST_DAY, History, email_of

IS_SOAK = bool(os.environ.get("SOAK"))
SEEDS, HISTORIES_EACH = (20, 10) if IS_SOAK else (1, 3)

# Few keys and few days, so that changes keep landing on the same rows.
keys = st.integers(1, 4)
day_numbers = st.integers(1, LAST_DAY)
instants = st.builds("2026-03-0{} {}Z".format, day_numbers, st.sampled_from(["00:00", "12:00", "23:59:59.999999"]))
COLUMNS = {
    "orders": {
        "customer_id": st.none() | st.integers(1, 2),
        "status": st.sampled_from(["paid", "cancelled", "returned"]),
        "region": st.sampled_from(["north", "south", None]),
        "currency": st.sampled_from(["EUR", "GBP"]),
        "amount": st.sampled_from([10, 20, 30, 40, 50, 60, 70, -5]),
    },
    "order_items": {"order_id": keys, "product_id": keys, "quantity": keys, "unit_price": keys},
    "payments": {"order_id": keys, "method": st.just("card"), "amount": keys},
    "customers": {"segment": st.sampled_from(["new", "vip", None])},
    "products": {"sku": st.sampled_from(["a", "b"])},
}


@st.composite
def changes(draw):
    """A row to write over whatever has its key, with cursors that move forward, backward or not at all; or a delete."""
    table = draw(st.sampled_from(["orders", "orders", "customers", *COLUMNS]))
    key = draw(st.integers(1, 2) if table == "customers" else keys)
    if draw(st.integers(0, 5)) == 5:
        return table, key, None
    cursors = st.fixed_dictionaries({}, optional={"created_at": instants, "updated_at": st.none() | instants})
    return table, key, draw(st.fixed_dictionaries(COLUMNS[table])) | draw(cursors)


def machine(storage, finished):
    class Platform(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.resources = ExitStack()
            self.world = self.resources.enter_context(storage.world())
            # Every kind of model is slow to build, so `make test` has them in one history only.
            self.history = History(self.world, with_every_kind=IS_SOAK or len(finished) == 1)

        @initialize(batch=st.lists(changes(), min_size=6, max_size=12), last=day_numbers)
        def open_shop(self, batch, last):
            self.change_source(batch)
            self.history.start(1, last, "daily")
            self.history.advance(0, 5)

        @rule(batch=st.lists(changes(), min_size=1, max_size=4))
        def change_source(self, batch):
            for table, key, values in batch:
                if values is None:
                    self.world.delete(table, key)
                elif self.world.shop(f"select 1 from {table} where {table[:-1]}_id = %s", [key]):
                    self.world.update(table, key, **values)
                else:
                    values = values | ({"email": email_of(key)} if table == "customers" else {})
                    self.world.insert(table, key, **{f"{table[:-1]}_id": key}, **values)

        @rule(
            batch=st.lists(changes(), max_size=3),
            first=day_numbers,
            last=day_numbers,
            how=st.sampled_from(["daily", "reextract", "reconcile"]),
            steps=st.sampled_from([5, 3, 2, 1]),
            crash_after=st.none() | st.integers(0, 4),
        )
        def start_run(self, batch, first, last, how, steps, crash_after):
            self.change_source(batch)
            self.history.start(first, last, how)
            self.history.advance(-1, steps, crash_after)

        @precondition(lambda self: self.history.runs)
        @rule(position=keys, steps=st.integers(1, 5), crash_after=st.none() | st.integers(0, 4), gives_up=st.booleans())
        def advance_run(self, position, steps, crash_after, gives_up):
            self.history.advance(position, steps, crash_after, gives_up)

        @rule(kind=st.sampled_from(["accept", "quarantine"]), order_id=keys)
        def decide(self, kind, order_id):
            self.history.decide(kind, order_id)

        @rule(customer_id=st.integers(1, 2))
        def erase(self, customer_id):
            self.history.erase(customer_id)

        @rule(batch=st.lists(changes(), max_size=3), first=day_numbers, steps=st.integers(1, 5), erases=st.booleans())
        def go_back_to_a_backup(self, batch, first, steps, erases):
            self.history.back_up()
            self.start_run(batch, first, LAST_DAY, "reextract", steps, None)
            if erases:
                self.history.erase(1)
            self.history.put_backup_back()

        # The next two need several changes to meet on one row, which chance alone seldom brings about.
        @rule(order_id=keys)
        def spoil_and_quarantine(self, order_id):
            self.world.update("orders", order_id, amount=-5)
            self.start_run([], 1, LAST_DAY, "reextract", 2, None)
            self.history.decide("quarantine", order_id)
            self.history.advance(-1, 3)

        @rule(customer_id=st.integers(1, 2), edits=st.lists(instants, min_size=2, max_size=3))
        def move_between_segments(self, customer_id, edits):
            for number, updated_at in enumerate(edits):
                self.change_source(
                    [("customers", customer_id, {"segment": f"tier {number}", "updated_at": updated_at})]
                )
                self.world.extract(1, LAST_DAY, reextract=True)

        def teardown(self):
            with self.resources:
                self.history.converge()
            finished.append(self)

    return Platform


@pytest.mark.parametrize("number", range(SEEDS))
@pytest.mark.long
def test_every_publication_of_a_random_history_is_right(storage, number):
    finished = []
    options = settings(
        max_examples=HISTORIES_EACH,
        stateful_step_count=7,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(machine(storage, finished)), settings=options)
    assert len(finished) >= HISTORIES_EACH
