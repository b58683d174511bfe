"""What a page says beside its records: that it has failed, that there is more, or how many there are in all."""

import re
from collections.abc import Iterator
from typing import Any

from daybook.core.sources import ApiTable
from daybook.extract.text.texts import BadInput

DEPTH = 3
# These are held against a field's name in small letters, without its punctuation.
HAS_MORE = re.compile(r"(has|is)?more(results|records|items|data|pages|available)?|hasnext(page)?")
NEXT = re.compile(r"(odata)?next(page|records)?(url|uri|link|cursor|token|offset)?|continuationtoken")
TOTAL = re.compile(r"(odata)?count|total(count|results|records|items|elements|entries|rows|size)?")
TOTAL_HEADERS = ("X-Total-Count", "X-Total", "X-WP-Total")


def error_in(body: Any) -> str | None:
    """The field by which an answer says that it has failed."""
    for name, value in body.items() if isinstance(body, dict) else ():
        word = name.lower()
        has_failed = word in ("ok", "success") and value is False
        has_failed |= word in ("error", "errors") and value not in (None, False, "", "none", [], {})
        has_failed |= word in ("status", "result") and str(value).lower() in ("error", "fail", "failed", "failure")
        if has_failed:
            return str(name)
    return None


def more_in(body: Any, links: dict[str, Any], has_records: bool) -> str | None:
    """The field by which a page says that another follows. Some APIs link on for ever, to empty pages."""
    fields = list(_fields(body))
    flags = {path: str(value).lower() for path, word, value in fields if HAS_MORE.fullmatch(word)}
    if flags or not has_records:
        return next((path for path, flag in flags.items() if flag in ("true", "1")), None)
    linked = [path for path, word, value in fields if NEXT.fullmatch(word) and _leads_on(value)]
    return next(iter(linked), "Link" if "next" in links else None)


def total_in(body: Any, headers: Any, table: ApiTable) -> int | None:
    """Where `total` says, or else in a field that is called so."""
    from dlt.common import jsonpath

    if table.total == "none" or body is None:
        return None
    is_by_pages = table.paginator.get("type") == "page_number"
    own_path = table.paginator.get("total_path", "total")
    if table.total:
        found = jsonpath.find_values(table.total, body)
        if not (found and str(found[0]).isdecimal()):
            raise BadInput(None, f"a page has no count at `{table.total}`. Check the table's `total`")
    else:
        # To that paginator, its total is a number of pages.
        fields = [each for each in _fields(body) if not (is_by_pages and each[0] == own_path)]
        found = [value for _, word, value in fields if TOTAL.fullmatch(word)]
        found += [headers[name] for name in TOTAL_HEADERS if name in headers]
    return max((int(each) for each in found if str(each).isdecimal()), default=None)


def _leads_on(value: Any) -> bool:
    return any(map(_leads_on, value.values())) if isinstance(value, dict) else value not in (None, False, "", -1, [])


def _fields(body: Any, above: str = "", depth: int = DEPTH) -> Iterator[tuple[str, str, Any]]:
    """Each with its path, and its name as a word. Lists, and so the records, are not looked into."""
    for name, value in body.items() if isinstance(body, dict) and depth else ():
        yield above + name, re.sub(r"[\W_]", "", name.lower()), value
        yield from _fields(value, f"{above}{name}.", depth - 1)
