"""Reads a day's pages to the end, or refuses. The ways to ask for the next page are dlt's paginators."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from hashlib import sha256
from json import JSONDecodeError
from typing import Any
from urllib.parse import unquote_plus
from zoneinfo import ZoneInfo

import webencodings

from daybook.core.days import ONE_DAY, midnight
from daybook.core.errors import Refused
from daybook.core.sources import ApiTable
from daybook.extract.http import signs
from daybook.extract.http.client import Client
from daybook.extract.text import records
from daybook.extract.text.texts import BadInput

MAX_PAGES = 100_000
WORDS: dict[str, bool | None] = {"true": True, "false": False, "null": None, "none": None, "~": None, "": None}
BY_POSITION = ("offset", "page_number")
PATHS = ("cursor_path", "next_url_path")
CHECK = "Check the table's `paginator`"


@dataclass(frozen=True)
class Page:
    """One answer. To a paginator it is a response."""

    body: Any
    records: list[Any]
    headers: Any
    links: dict[str, Any]

    def json(self) -> Any:
        return self.body


@dataclass(frozen=True)
class Bound:
    """The start or the end of a day, in a param: as ISO 8601, or with `:%s`, `:ms` or any format of strftime."""

    instant: datetime

    def __format__(self, spec: str) -> str:
        seconds = int(self.instant.timestamp())
        named = {"": self.instant.isoformat(), "%s": str(seconds), "ms": str(seconds * 1000)}
        return named.get(spec) or self.instant.strftime(spec)


class Paging:
    """One table's pages of one day. Once they are read, `total` is how many records the API said that there are."""

    def __init__(self, client: Client, table: ApiTable, day: date, zone: ZoneInfo) -> None:
        import requests
        from dlt.common import jsonpath
        from dlt.sources.rest_api.config_setup import create_paginator

        self.client = client
        self.table = table
        self.asked = f"{client.source.name} {table.path} for {day}"
        self.total: int | None = None
        self._pages_said = 0
        self._pages_with_records = 0
        bounds = {"start": Bound(midnight(day, zone)), "end": Bound(midnight(day + ONE_DAY, zone))}
        try:
            params = {name: value.format(day=day, **bounds) for name, value in table.params.items()}
            self.paginator = create_paginator({name: _typed(option) for name, option in table.paginator.items()})
            self.records_path = jsonpath.compile_path(table.records)
            self.request = requests.Request("GET", table.path, params=params)
            self.paginator.init_request(self.request)
        except Exception as error:  # each of these libraries has errors of its own
            raise Refused(f"Fix the request of {table.name} in {client.source.file}: {error}") from None

    def pages(self) -> Iterator[list[Any]]:
        """Each page's records."""
        seen = set()
        for _ in range(MAX_PAGES):
            response = self.client.get(self.request, self.asked)
            page = self._page(response)
            content = sha256(response.content if page.records else response.url.encode()).digest()
            if content in seen:
                raise BadInput(None, f"it gave the same page twice. {CHECK}, and its `base_page` if it has one")
            seen.add(content)
            self._note_counts(page, is_first=len(seen) == 1)
            yield page.records

            self.request.url = response.url.partition("?")[0]
            if not self._has_next(page):
                self._require_the_end(page, unquote_plus(response.url))
                if len(seen) == 1 and page.records:
                    self._require_no_slip(page)
                return
            self.paginator.update_request(self.request)
        raise BadInput(None, f"its pages never end. {CHECK}")

    def _page(self, response: Any) -> Page:
        if not response.content.strip():
            if response.status_code != 204:
                raise BadInput(None, f"a page is empty, with the status {response.status_code}")
            return Page(None, [], response.headers, response.links)
        try:
            body = records.DECODER.decode(webencodings.decode(response.content, "utf-8", errors="strict")[0])
        except (JSONDecodeError, UnicodeDecodeError):
            raise BadInput(None, f"a page is not JSON. Check {self.client.source.file}") from None
        except RecursionError:
            raise BadInput(None, records.TOO_DEEP) from None
        found = [match.value for match in self.records_path.find(body)]
        if len(found) != 1 or not isinstance(found[0], list | None):
            raise BadInput(None, f"a page has no list at `{self.table.records}`. Check the table's `records`")
        if field := signs.error_in(body, has_records=bool(found[0])):
            raise BadInput(None, f"a page reports an error in `{field}`, though its status is {response.status_code}")
        return Page(body, found[0] or [], response.headers, response.links)

    def _has_next(self, page: Page) -> bool:
        if page.body is None:
            return False
        # A server may give fewer records than it was asked for.
        if self.table.paginator.get("type") == "offset" and page.records:
            self.paginator.value_step = len(page.records)
        try:
            self.paginator.update_state(page, page.records)
        except (ValueError, KeyError, TypeError):
            raise BadInput(
                None, f"a page does not fit the table's `paginator`. Check {self.client.source.file}"
            ) from None
        # Some APIs end with an empty link.
        return bool(self.paginator.has_next_page) and getattr(self.paginator, "_next_reference", None) != ""

    def _note_counts(self, page: Page, is_first: bool) -> None:
        options = self.table.paginator
        if is_first and not page.records and options.get("type") == "page_number" and "base_page" not in options:
            raise BadInput(None, "its page 0 is empty. Set the paginator's `base_page` to its first page, 0 or 1")
        self._pages_said = max(self._pages_said, signs.pages_in(page.body))
        self._pages_with_records += bool(page.records)
        total = signs.total_in(page.body, page.headers, self.table)
        if total is None:
            return
        # Where pages go by position, a record that leaves the list makes the next page pass over another.
        if options.get("type") in BY_POSITION or not page.records:
            total = max(total, self.total or 0)
        self.total = total

    def _require_the_end(self, page: Page, asked: str) -> None:
        if self._pages_said > max(self._pages_with_records, 1):
            problem = f"it says that it has {self._pages_said:,} pages, and {self._pages_with_records:,} had records"
            raise BadInput(None, f"{problem}. {CHECK}")
        if self.table.total not in (None, "none") and self.total is None and self._pages_with_records:
            raise BadInput(None, f"no page has a count at `{self.table.total}`. Check the table's `total`")
        for field in signs.more_in(page.body, page.headers, page.links, bool(page.records), asked):
            if field not in self.table.not_paging:
                remedy = f"{CHECK}; or if that field means something else, list it under `not_paging`"
                raise BadInput(None, f"its last page says in `{field}` that there is more. {remedy}")

    def _require_no_slip(self, only_page: Page) -> None:
        """To a paginator, a path that is mistyped looks like the end."""
        options = self.table.paginator
        if "has_more_path" in options:
            return
        for option in options.keys() & PATHS:
            for field in signs.likely_meant(only_page.body, options[option]):
                if field not in self.table.not_paging:
                    raise BadInput(None, f"its first page has no `{options[option]}`, but has `{field}`. {CHECK}")


def _typed(option: str) -> int | bool | str | None:
    if option.isdecimal():
        return int(option)
    return WORDS.get(option.lower(), option)
