"""The examples of an API and of dropped files."""

import json
from base64 import b64encode
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from daybook.core.errors import Blocked
from daybook.load.loading import load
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
        ((200, "<p>A customer's name</p>"), r"a page is not JSON\. Check include/sources/desk\.yml\.$"),
        ((200, '{"data": [{"ticket_id": 1}, {"ticket_id": 1}]}'), "more than one record with the key 1\\."),
        ((200, '{"data": [], "next": "ftp://127.0.0.1/tickets"}'), "not its `url`"),
    ],
)
def test_an_error_on_a_later_page_lands_nothing(world, desk, mood, cause):
    desk.moods = [mood]
    with pytest.raises(Blocked, match=cause):
        world.extract(1, 2, source="desk")
    assert world.site.lake.etags("") == {}


def test_no_error_quotes_a_page_or_a_personal_field(world, desk, capfd):
    world.edit("include/sources/desk.yml", "    key:", "    personal: [refund]\n    key:")
    desk.moods = [(200, '{"data": [{"ticket_id": 1, "refund": "Lovelace"}]}')]
    with pytest.raises(Blocked, match="record 11: refund ") as quoting:
        world.extract(1, source="desk")
    source = yaml.safe_load((world.home / "include/sources/desk.yml").read_text())
    source["tables"]["tickets"]["paginator"] = {"type": "offset", "limit": 10, "total_path": "absent"}
    world.write("include/sources/desk.yml", yaml.safe_dump(source))
    with pytest.raises(Blocked, match="does not fit the table's `paginator`") as paging:
        world.extract(1, source="desk")
    said = f"{quoting.value} {paging.value} {capfd.readouterr()}"
    assert "Lovelace" not in said
    assert "Parcel" not in said


class Paged(Desk):
    """Five tickets, two to a page, for each way of asking for the next."""

    def do_GET(self):
        self.server.taken.append(self.headers)
        asked = {name: int(value) for name, value in parse_qsl(urlsplit(self.path).query) if value.isdecimal()}
        first = asked.get("offset") or asked.get("cursor") or 2 * asked.get("page", 0)
        tickets = [{"ticket_id": number} for number in range(first, min(first + 2, 5))]
        after = first + 2 if first < 4 else None
        link = {"Link": f'<{self.server.url}/tickets?offset={after}>; rel="next"'} if after else {}
        self.answer(200, json.dumps({"data": tickets, "after": after, "count": 5, "pages": 3}), **link)


@pytest.mark.parametrize(
    ("paginator", "auth", "header", "sent"),
    [
        ({"type": "header_link"}, "basic", "Authorization", f"Basic {b64encode(b'ops@shop:pass word').decode()}"),
        ({"type": "cursor", "cursor_path": "after"}, "api_key", "X-Api-Key", "pass word"),
        ({"type": "offset", "limit": 2, "total_path": "count"}, "bearer", "Authorization", "Bearer pass word"),
        ({"type": "page_number", "base_page": 0, "total_path": "pages"}, None, "Authorization", None),
    ],
)
def test_each_paginator_reaches_the_last_page_with_its_login(world, monkeypatch, paginator, auth, header, sent):
    monkeypatch.setenv("AIRFLOW_CONN_DESK", "generic://ops%40shop:pass%20word@")
    table = {"path": "tickets", "records": "data", "paginator": paginator, "key": ["ticket_id"]}
    with serving(Paged) as server:
        source = {"kind": "http", "url": server.url, "tables": {"tickets": table | {"columns": {"ticket_id": "int"}}}}
        world.write("include/sources/desk.yml", json.dumps(source | ({"auth": auth} if auth else {})))
        assert world.extract(1, source="desk").endswith(" 5 rows")
    assert [headers[header] for headers in server.taken] == [sent] * 3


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
    [
        ("2,lots,", r"b\.csv, line 2: amount is 'lots'"),
        ("1,2,", r"a\.csv and .*b\.csv: payout_id 1 is there twice"),
        ("2,€2,", r"amount is in £ in .*a\.csv, and in € in .*b\.csv"),
    ],
)
def test_one_bad_file_lands_nothing(world, drop, row, cause):
    drop(1, "a.csv", "payout_id,amount,paid_on\n1,£1,\n")
    drop(1, "b.csv", f"payout_id,amount,paid_on\n{row}\n")
    with pytest.raises(Blocked, match=cause):
        world.extract(1, source="bank")
    assert world.site.lake.etags("bank/") == {}


def test_an_export_with_no_key_keeps_equal_lines_and_an_empty_file_deletes_nothing(world, drop):
    def total():
        load(world.site)
        return world.warehouse("select count(*), sum(amount) from raw_bank.payouts")[0]

    header = "payout_id,amount,paid_on\n"
    world.edit("include/sources/bank.yml", "    key: [payout_id]\n", "")
    for count in (3, 2):
        drop(1, "a.csv", header + "fare,2.5,\n" * count)
        world.extract(1, source="bank")
        assert total() == (count, Decimal("2.5") * count)
    drop(1, "a.csv", header)
    with pytest.raises(Blocked, match="has no rows, and 2026-03-01 had 2"):
        world.extract(1, source="bank")
    world.extract(1, source="bank", reextract=True)
    assert total() == (0, None)
