"""Finds a row of totals, which would count every amount twice."""

from math import isclose

import pyarrow as pa
import pyarrow.compute as pc

from daybook.extract.text.numbers import is_number

LABEL = r"(^|\s)((sub-?)?total[es]?|totaal|sum|summ?a|\w*summe|gesamt\w*|razem|итого|合[计計])($|[\s:])"


def totals_row(table: pa.Table, key: list[str]) -> int | None:
    """A row with a key such as "Grand total" and a number that is about the sum of the others, or the first subtotal.

    The label alone proves nothing, for a supplier may be called so. Labels in other columns leave the key empty.
    """
    numbers = [column for column in table.columns if is_number(column.type)]
    for labels in (table[name] for name in key if table[name].type == pa.string()):
        is_labelled = pc.match_substring_regex(labels, LABEL, ignore_case=True)
        rows = pc.indices_nonzero(is_labelled).to_pylist()
        if not rows:
            continue
        for column in numbers:
            values = [float(each or 0) for each in column.filter(is_labelled).to_pylist()]
            others = float(pc.sum(column.filter(pc.invert(is_labelled))).as_py() or 0)
            subtotals = (rows[0], sum(values))
            for row, value in [*zip(rows, values, strict=True), subtotals]:
                if others and isclose(value, others, rel_tol=0.001):
                    return int(row)
    return None
