"""Finds a row that sums up the others, such as a total or a balance. As data, it would count their amounts twice."""

from collections.abc import Callable, Iterator
from math import isclose

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.file_forms import Layout
from daybook.extract.text.numbers import is_number
from daybook.extract.text.texts import BadInput

TOTAL = (
    r"(^|\s)((sub-?)?total[es]?|totaal|saldo|solde|balance|^all$"
    r"|sum|summ?a|\w*summe|gesamt\w*|razem|итого|合[计計])($|[\s:])"
)
# Nothing else is called so.
SURELY = (
    r"^((opening|closing|beginning|ending|starting|previous|final) balance\b.*|(balance )?(brought|carried) forward"
    r"|balance [bc]/[fd]|(anfangs|end|schluss)(saldo|bestand)|(grand |sub-? ?)totals?"
    r"|sald[oe]s? (ini[ctz]ial|final|anterior)e?\b.*|solde (initial|final)\b.*|(ancien|nouveau) solde\b.*"
    r"|(total:? )?\(?\d+ (rows?|records?|lines|entries|transactions)\b.*)\W*$"
)
# So many rows seldom add up to the next one by chance.
ENOUGH_ROWS = 3


def require_no_summary(table: pa.Table, key: list[str], layout: Layout, line_of: Callable[[int], int]) -> None:
    labels = [name for name in key or table.column_names if table[name].type == pa.string()]
    for name in labels:
        for row in _summaries(table, name):
            if not layout.is_kept(table[name][row].as_py() or ""):
                remedy = "List its label under `skip`, or under `keep` if it is data"
                raise BadInput(line_of(row), f"it is a total or a balance of the other rows. {remedy}")
    if not key and labels and (bare := _bare_subtotal(table, labels[0])) is not None and not layout.is_kept(""):
        raise BadInput(line_of(bare), 'it is a subtotal with no label. Remove those, or if they are data:  keep: [""]')
    if not key and (bare := _bare_total(table)) is not None:
        raise BadInput(line_of(bare), "it is a total of the other rows, with no label. Remove it")


def _summaries(table: pa.Table, label: str) -> Iterator[int]:
    """A word such as "total" alone proves nothing, for a supplier may be called so."""
    labels = table[label].combine_chunks()
    yield from pc.indices_nonzero(pc.match_substring_regex(labels, SURELY, ignore_case=True)).to_pylist()
    is_labelled = pc.fill_null(pc.match_substring_regex(labels, TOTAL, ignore_case=True), False)
    yield from _adding_up(table, is_labelled)
    # In any language: a last row that is a word, below rows that are numbered.
    is_word = pc.fill_null(pc.invert(pc.match_substring_regex(labels, r"\d")), False)
    if len(table) > ENOUGH_ROWS and pc.index(is_word, True).as_py() == len(table) - 1:
        yield from _adding_up(table, is_word)


def _bare_subtotal(table: pa.Table, label: str) -> int | None:
    """Some rows without a label, the last among them, that add up to all the others."""
    is_bare = table[label].is_null().combine_chunks()
    if not 1 < table[label].null_count < len(table) / 2 or not is_bare[-1].as_py():
        return None
    return next(_adding_up(table, is_bare), None)


def _bare_total(table: pa.Table) -> int | None:
    """A last row that has numbers, and lacks something that every other row has."""
    above = table.slice(0, max(len(table) - 1, 0))
    lacks = any(table[name].null_count == 1 and not above[name].null_count for name in table.column_names)
    if len(table) < ENOUGH_ROWS or not lacks:
        return None
    return next(_adding_up(table, pc.equal(pa.arange(0, len(table)), len(above))), None)


def _adding_up(table: pa.Table, is_suspect: pa.Array) -> Iterator[int]:
    """Those with a number that is about the sum of the other rows; or the first, if they add up to that together."""
    rows = pc.indices_nonzero(is_suspect).to_pylist()
    for column in (column for column in table.columns if rows and is_number(column.type)):
        values = [float(each or 0) for each in column.filter(is_suspect).to_pylist()]
        others = float(pc.sum(column.filter(pc.invert(is_suspect))).as_py() or 0)
        for row, value in [*zip(rows, values, strict=True), (rows[0], sum(values))]:
            if others and isclose(value, others, rel_tol=0.001):
                yield int(row)
