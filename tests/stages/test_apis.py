"""An API is read to its end, or refused. Each case is a way in which real ones answer."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import pytest

from daybook.core.errors import Blocked
from daybook.load.loading import load
from tests.support.servers import serving

ROWS = [{"id": number, "amount": 1} for number in range(1, 251)]
BY_CURSOR = {"paginator": {"type": "cursor", "cursor_path": "next"}}
COLUMNS = {"id": "bigint", "amount": "numeric(18,4)", "note": "text", "at": "timestamptz"}


def read(world, answer, table, source=None, number=1, reextract=True):
    """`answer` gets the query and the headers, and gives a body, or a status and a body."""

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            posted = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            given = answer(dict(parse_qsl(urlsplit(self.path).query or posted)) | dict(self.headers))
            status, body = given if isinstance(given, tuple) else (200, given)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with serving(Api) as server:
        declared = {"path": "rows", "records": "data", "key": ["id"], "columns": COLUMNS} | table
        written = {"kind": "http", "url": "URL", "tables": {"rows": declared}} | (source or {})
        world.write("include/sources/api.yml", json.dumps(written).replace("URL", server.url))
        said = world.extract(number, source="api", reextract=reextract)
    load(world.site)
    return said


def totals(world):
    return world.warehouse("select count(*), coalesce(sum(amount), 0) from raw_api.rows")[0]


def after_a_full_page(second):
    return lambda asked: second if "cursor" in asked else {"data": ROWS[:100], "next": "2"}


def linked(asked):
    first = int(asked.get("at", 0))
    return {"data": ROWS[first:][:100], "links": {"next": f"/rows?at={first + 100}" if first < 200 else ""}}


@pytest.mark.parametrize(
    ("answer", "table", "expected"),
    [
        (
            lambda asked: {"data": ROWS[int(asked["offset"]) :][:50], "total": 250},
            {"paginator": {"type": "offset", "limit": 100}},
            (250, 250),
        ),
        (
            lambda asked: {"data": ROWS[int(asked["offset"]) :][:99]},
            {"paginator": {"type": "offset", "limit": 100, "total_path": None}},
            (250, 250),
        ),
        (
            lambda asked: {"data": [] if asked["page"] == "1" else ROWS[int(asked["page"]) * 10 :][:10], "total": 3},
            {"paginator": {"type": "page_number", "stop_after_empty_page": False}},
            (20, 20),
        ),
        (linked, {"paginator": {"type": "json_link", "next_url_path": "links.next"}}, (250, 250)),
        (lambda asked: (204, b""), {}, (0, 0)),
        (after_a_full_page({"data": None, "next": None}), BY_CURSOR, (100, 100)),
        (after_a_full_page({"data": [{"id": 2, "amount": 5}]}), BY_CURSOR, (100, 104)),
        (lambda asked: {"data": ROWS[:2], "total": 999}, {"total": "none"}, (2, 2)),
        (lambda asked: {"data": ROWS[:2], "cursor": "for-tomorrow"}, {"not_paging": ["cursor"]}, (2, 2)),
        (
            lambda asked: {"data": ROWS[2:3]} if "cursor" in asked else {"data": ROWS[:2], "next": "b", "n": 3},
            BY_CURSOR | {"total": "n"},
            (3, 3),
        ),
    ],
    ids=[
        "capped",
        "no total",
        "false",
        "links",
        "204",
        "null",
        "changed meanwhile",
        "total is money",
        "sync cursor",
        "total once",
    ],
)
def test_every_record_is_read(world, answer, table, expected):
    read(world, answer, table)
    assert totals(world) == expected


@pytest.mark.parametrize(
    ("answer", "table", "cause"),
    [
        (linked, {}, "says in `links.next` that there is more"),
        (lambda asked: {"data": ROWS[:100], "hasMore": True}, BY_CURSOR, "says in `hasMore`"),
        (
            lambda asked: {"data": ROWS[:100], "meta": {"total_count": 250}},
            {},
            "it has 250 records, and its pages gave 100",
        ),
        (after_a_full_page({"ok": False, "data": []}), BY_CURSOR, "reports an error in `ok`"),
        (lambda asked: {"data": ROWS[:9], "total": 2}, {"paginator": {"type": "page_number"}}, "the same page twice"),
        (lambda asked: b'{"data": ' + b"[" * 100_000, {}, "nested more than 100 levels"),
        (lambda asked: {"data": ROWS[:9], "page": 1, "total_pages": 3}, {}, "it has 3 pages, and 1 had records"),
        (lambda asked: {"data": [], "total": 3}, {"paginator": {"type": "page_number"}}, "`base_page`"),
        (
            lambda asked: {"data": ROWS[:2], "total": 4} if asked["offset"] == "0" else {"data": ROWS[3:4], "total": 3},
            {"paginator": {"type": "offset", "limit": 2}},
            "it has 4 records, and its pages gave 3",
        ),
        (
            lambda asked: {"data": ROWS[:100], "paging": {"after": "b"}},
            {"paginator": {"type": "cursor", "cursor_path": "pagin.after"}},
            "no `pagin.after`, but has `paging.after`",
        ),
    ],
    ids=["link", "flag", "total", "error", "same page", "deep", "pages", "page 0", "shifted", "mistyped"],
)
def test_a_day_that_may_be_short_lands_nothing(world, answer, table, cause):
    with pytest.raises(Blocked, match=cause):
        read(world, answer, table)
    assert world.site.lake.etags("api/") == {}


def test_ordinary_oddities_do_not_stop_a_day(world):
    body = rb'{"data": [{"_id": 9, "id": 1, "amount": 0.30000000000000004, "amount_%": 19,'
    body += rb' "note": "a\u0000 \ud83d", "at": 1772366400}]}'

    def answer(asked):
        return b"\xef\xbb\xbf" + body if (asked["from"], asked["to"]) == ("1772323200", "1772409600000") else (400, {})

    said = read(
        world, answer, {"params": {"from": "{start:%s}", "to": "{end:ms}"}, "columns": COLUMNS | {"fee": "int"}}
    )
    assert world.warehouse("select id, amount, note, at, fee from raw_api.rows") == [
        (1, Decimal("0.3"), "a\ufffd \ufffd", datetime(2026, 3, 1, 12, tzinfo=UTC), None)
    ]
    assert "No row of rows has a value for fee" in said


def test_a_token_is_fetched_and_renewed(world, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_API", "generic://client:sesame@")
    tokens = []

    def answer(asked):
        if (asked.get("client_secret"), asked.get("scope")) == ("sesame", "read"):
            tokens.append(f"token{len(tokens)}")
            return {"access_token": tokens[-1]}
        if asked["Authorization"] != ("Bearer token1" if "cursor" in asked else "Bearer token0"):
            return 401, {}
        return after_a_full_page({"data": ROWS[100:]})(asked)

    read(world, answer, BY_CURSOR, {"auth": "oauth2", "token_url": "URL/token", "token_params": {"scope": "read"}})
    assert (totals(world), len(tokens)) == ((250, 250), 2)


def test_a_record_that_its_day_no_longer_returns_is_deleted_unless_it_has_moved(world):
    for number, rows in [(1, ROWS[:3]), (2, ROWS[1:2]), (1, ROWS[:1])]:
        read(world, lambda _, rows=rows: {"data": rows}, {"deletes": True}, number=number)
    assert sorted(world.warehouse("select id from raw_api.rows")) == [(1,), (2,)]

    said = read(world, lambda _: {"data": None}, {"deletes": True}, reextract=False)
    assert ("None was deleted" in said, totals(world)) == (True, (2, 2))
    read(world, lambda _: {"data": None}, {"deletes": True})
    assert totals(world) == (1, 1)
