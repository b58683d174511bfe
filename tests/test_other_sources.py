"""The examples of an API and of dropped files."""

from decimal import Decimal

import pytest

from daybook.errors import Blocked
from examples.api.server import Desk
from tests.support.project import add_example
from tests.support.servers import serving
from tests.support.shop import day


class Moody(Desk):
    """Wants a token, and answers a day's second page with each of the server's `moods` first."""

    def do_GET(self):
        if self.headers["Authorization"] != "Bearer open-sesame":
            self.answer(401, "")
        elif "offset=10" in self.path and self.server.moods:
            self.answer(*self.server.moods.pop(), Retry_After="0")
        else:
            super().do_GET()


@pytest.fixture
def desk(world, monkeypatch):
    with serving(Moody) as server:
        add_example(world.home, "api")
        world.edit("include/sources/desk.yml", "http://127.0.0.1:8765", f"{server.url}\nauth: bearer")
        monkeypatch.setenv("AIRFLOW_CONN_DESK", "generic://:open-sesame@")
        yield server


def test_an_api_is_read_page_by_page_through_rate_limits_and_exactly(world, desk):
    desk.moods = [(429, ""), (503, "")]
    world.run(1, 2, source="desk")
    world.reconcile("desk")
    assert world.warehouse("select count(*), sum(refund) from staging.stg_desk__tickets") == [(50, Decimal(60))]


@pytest.mark.parametrize(
    ("mood", "cause"),
    [
        ((403, ""), "answered 403"),
        ((200, '{"error": "busy"}'), "no list at `data`"),
        ((200, '{"data": [{"ticket_id": "x"}]}'), "record 11: ticket_id is 'x'"),
        ((200, '{"data": [], "next": "ftp://127.0.0.1/tickets"}'), "not its `url`"),
    ],
)
def test_an_error_on_a_later_page_lands_nothing(world, desk, mood, cause):
    desk.moods = [mood]
    with pytest.raises(Blocked, match=cause):
        world.extract(1, 2, source="desk")
    assert world.site.lake.etags("") == {}


@pytest.fixture
def drop(world):
    add_example(world.home, "files")
    world.edit("include/sources/bank.yml", "s3://raw/", f"{world.settings.lake_url}/")
    return lambda number, name, text: world.site.lake.write(f"_drop/payouts/{day(number)}/{name}", text.encode())


def payouts(world):
    return world.warehouse("select payout_id, amount from staging.stg_bank__payouts order by 1")


def test_a_corrected_file_replaces_the_rows_of_the_earlier_one(world, drop):
    drop(1, "a.csv", "payout_id,amount,paid_on\n001,1.5,2026-03-01\n002,2,2026-03-01\n")
    drop(1, "b.jsonl", '{"payout_id": "003", "amount": 3, "paid_on": null}')
    drop(1, "_SUCCESS", "")
    world.run(1, source="bank")
    assert payouts(world) == [("001", Decimal("1.5")), ("002", 2), ("003", 3)]
    assert "left alone" in world.extract(1, source="bank")
    drop(1, "a.csv", "Payout ID;Amount;Paid on\r\n001;9,5;01.03.2026\r\n")
    world.reconcile("bank")
    assert payouts(world) == [("001", Decimal("9.5")), ("003", 3)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("2,lots,", r"b\.csv, line 2: amount is 'lots'"), ("1,2,", r"a\.csv and .*b\.csv: payout_id 1 is there twice")],
)
def test_one_bad_file_lands_nothing(world, drop, row, cause):
    drop(1, "a.csv", "payout_id,amount,paid_on\n1,1,\n")
    drop(1, "b.csv", f"payout_id,amount,paid_on\n{row}\n")
    with pytest.raises(Blocked, match=cause):
        world.extract(1, source="bank")
    assert world.site.lake.etags("bank/") == {}
