"""What a page says beside its records: that it has failed, that there is more, or how many there are in all."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from daybook.core.sources import ApiTable

DEPTH = 3
# One letter wrong in five. "prev_cursor" is less like "next_cursor" than that.
ALIKE = 0.8
# These are held against a field's name in small letters, without its punctuation.
HAS_MORE = re.compile(r"(has|is)?more(results|records|items|data|pages|available)?|hasnext(page)?")
NEXT = re.compile(r"(odata)?next(page|records)?(url|uri|link|cursor|token|offset)?|continuationtoken")
IS_LAST = re.compile(r"(is)?last(page)?|endof(stream|results|list)|done")
# These may also repeat what was asked for.
PLACE = re.compile(r"cursor|offset|lastevaluatedkey|marker")
NEXT_HEADER = re.compile(r".*(continuation|next)(token|page|cursor|link)?")
PAGES = re.compile(r"totalpages|lastpage|pagecount|num(berof)?pages")
# A page without records is an error if it has one of these.
ERROR = re.compile(r"(has|is)?errors?|err(or)?(code|no|message|msg)")
CODE = re.compile(r"(http|status|response|result)?(code|status)")
BAD_CODE = re.compile(r"[45]\d\d|.*(error|fail|denied|limit|invalid|unauthori|forbidden|expired|throttl).*")
NO_ERROR = ("none", "false", "", "0", "ok", "success", "[]", "{}")
TOTAL = re.compile(r"(odata)?count|total(count|results|records|items|elements|entries|rows|size)?")
TOTAL_HEADERS = ("X-Total-Count", "X-Total", "X-WP-Total")


def error_in(body: Any, has_records: bool) -> str | None:
    """The field by which an answer says that it has failed."""
    for name, value in body.items() if isinstance(body, dict) else ():
        word = name.lower()
        has_failed = word in ("ok", "success") and value is False
        has_failed |= word in ("error", "errors") and value not in (None, False, "", "none", [], {})
        has_failed |= word in ("status", "result") and str(value).lower() in ("error", "fail", "failed", "failure")
        if has_failed:
            return str(name)
    for path, word, value in () if has_records else _fields(body):
        text = str(value).lower()
        if ERROR.fullmatch(word) and text not in NO_ERROR:
            return path
        # Further in, a status may be the one that the records were asked for by.
        is_at_the_top = "." not in path.removeprefix("meta.") and not isinstance(value, dict)
        if is_at_the_top and CODE.fullmatch(word) and BAD_CODE.fullmatch(text):
            return path
    return None


def more_in(body: Any, headers: Any, links: dict[str, Any], has_records: bool, asked: str) -> list[str]:
    """The fields by which a page says that another follows. Some APIs link on for ever, to empty pages."""
    fields = list(_fields(body))
    flags = {path: str(value).lower() in ("true", "1") for path, word, value in fields if HAS_MORE.fullmatch(word)}
    flags |= {path: not value for path, word, value in fields if IS_LAST.fullmatch(word) and isinstance(value, bool)}
    if flags or not has_records:
        return [path for path, has_more in flags.items() if has_more]
    linked = [path for path, word, value in fields if NEXT.fullmatch(word) and _leads_on(value)]
    linked += [path for path, word, value in fields if PLACE.fullmatch(word) and _is_a_new_place(value, asked)]
    linked += [path for path, _, value in fields if isinstance(value, list) and any(map(_is_next_link, value))]
    linked += [name for name, value in headers.items() if value and NEXT_HEADER.fullmatch(_word(name))]
    return [*linked, "Link"] if "next" in links else linked


def likely_meant(body: Any, path: str) -> list[str]:
    """If a page lacks that path, the fields that lead on and are called much like it."""
    fields = list(_fields(body))
    if any(path.removeprefix("$.") == own for own, _, _ in fields):
        return []
    name = _word(path.rpartition(".")[2])
    return [own for own, word, value in fields if _leads_on(value) and get_close_matches(word, [name], cutoff=ALIKE)]


def pages_in(body: Any) -> int:
    """How many pages there are, or 0 if it does not say."""
    found = [str(value) for _, word, value in _fields(body) if PAGES.fullmatch(word)]
    return max((int(each) for each in found if each.isdecimal()), default=0)


def _is_a_new_place(value: Any, asked: str) -> bool:
    """A number may be the place of this page."""
    return isinstance(value, str | dict) and _leads_on(value) and not str(value).isdecimal() and str(value) not in asked


def _is_next_link(link: Any) -> bool:
    return isinstance(link, dict) and link.get("rel") == "next" and bool(link.get("href"))


def total_in(body: Any, headers: Any, table: ApiTable) -> int | None:
    """Where `total` says, or else in a field that is called so."""
    from dlt.common import jsonpath

    if table.total == "none" or body is None:
        return None
    is_by_pages = table.paginator.get("type") == "page_number"
    own_path = table.paginator.get("total_path", "total")
    if table.total:
        found = jsonpath.find_values(table.total, body)
    else:
        # To that paginator, its total is a number of pages.
        fields = [each for each in _fields(body) if not (is_by_pages and each[0] == own_path)]
        found = [value for _, word, value in fields if TOTAL.fullmatch(word)]
        found += [headers[name] for name in TOTAL_HEADERS if name in headers]
    return max((int(each) for each in found if str(each).isdecimal()), default=None)


def _leads_on(value: Any) -> bool:
    return any(map(_leads_on, value.values())) if isinstance(value, dict) else value not in (None, False, "", -1, [])


def _word(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _fields(body: Any, above: str = "", depth: int = DEPTH) -> Iterator[tuple[str, str, Any]]:
    """Each with its path, and its name as a word. Lists, and so the records, are not looked into."""
    for name, value in body.items() if isinstance(body, dict) and depth else ():
        yield above + name, _word(name), value
        yield from _fields(value, f"{above}{name}.", depth - 1)
