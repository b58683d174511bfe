"""How a finding speaks of the rows that fail: their keys, their values and their days, and what can be done."""

import json
import shlex
from dataclasses import dataclass

from daybook.audit.candidate import Candidate
from daybook.core.postgres import column_types
from daybook.core.sources import MODELS
from daybook.ledger import model_rows
from daybook.ledger.builds import Model
from daybook.ledger.model_rows import NamedRow
from daybook.warehouse import access

SAMPLE_KEYS = 10
SAMPLE_VALUES = 3
VALUE_LENGTH = 40
FIX = "Fix it at the source, or fix the model, and run again."
# A column's name, and one of its values.
Cell = tuple[str, str | None]


@dataclass(frozen=True)
class Failing:
    """The rows that fail one check. Messages call their table `label`, and commands take it as `argument`."""

    check: str
    label: str
    argument: str
    model: Model
    rows: list[NamedRow]
    # The first few, as people type them. None are given if they are personal.
    keys: list[str]
    # The columns whose values the rows carry.
    shown: list[str]


def showable(candidate: Candidate, model: Model, columns: list[str]) -> list[str]:
    """An alert has a wider audience than a personal column, or than a model with `grants`."""
    if model.readers is not None:
        return []
    harmless = column_types(candidate.db, model.relation).keys() - model_rows.personal_columns(candidate.site, model)
    return [column for column in columns if column in harmless]


def argument_for(candidate: Candidate, model: Model) -> str:
    name = model.short_name if model.is_mart else model.table
    is_a_sources_too = any(name in (table.name, table.label) for table in candidate.site.tables)
    return f"{MODELS}.{name}" if is_a_sources_too else name


def message(candidate: Candidate, failing: Failing) -> str:
    first = failing.rows[0]
    what = f"{first.total:,} rows of {failing.label} fail" if first.total > 1 else f"1 row of {failing.label} fails"
    details = [_keys(failing), *_values(candidate, failing), *_days(first)]
    return f"{what} `{failing.check}` ({'; '.join(details)})."


def next_step(failing: Failing) -> str:
    total = failing.rows[0].total
    them = "them" if total > 1 else "it"
    # A key that starts with a dash would read as an option.
    can_list = len(failing.keys) == total and not any(key.startswith("-") for key in failing.keys)
    which = list(dict.fromkeys(failing.keys)) if can_list else ["--check", failing.check]
    arguments = f'{shlex.join([failing.argument, *which])} --why "..."'
    steps = [f"Fix {them} at the source, and run again."]
    if failing.model.can_be_filtered:
        steps.append(f"Or keep {them} out:  daybook quarantine {arguments}")
    return "\n".join([*steps, f"Or, if that is right as it is:  daybook accept {arguments}"])


def sample(candidate: Candidate, failing: Failing) -> str:
    """The first few rows, for a page."""
    cells = [list(zip(failing.shown, row.values, strict=True)) for row in failing.rows[:SAMPLE_KEYS]]
    texts = _harmless(candidate, failing, [cell for row in cells for cell in row])
    rows = []
    for place, row in enumerate(cells):
        key = {"key": failing.keys[place]} if failing.keys else {}
        rows.append(key | {name: texts[name, value] for name, value in row if name not in key})
    return json.dumps([row for row in rows if row], ensure_ascii=False)


def _keys(failing: Failing) -> str:
    total = failing.rows[0].total
    if not failing.keys:
        return "its key is personal"
    if total == 1:
        return f"key {failing.keys[0]}"
    listed = failing.keys if len(failing.keys) == total else [*failing.keys, "..."]
    return f"keys {', '.join(dict.fromkeys(listed))}"


def _values(candidate: Candidate, failing: Failing) -> list[str]:
    distinct = {
        column: list(dict.fromkeys(row.values[place] for row in failing.rows))
        for place, column in enumerate(failing.shown)
    }
    cells = [(column, value) for column, values in distinct.items() for value in values[:SAMPLE_VALUES]]
    texts = _harmless(candidate, failing, cells)
    described = []
    for column, values in distinct.items():
        first = dict.fromkeys(texts[column, value] for value in values[:SAMPLE_VALUES])
        more = ["..."] if len(values) > SAMPLE_VALUES else []
        described.append(f"{column} {', '.join([*first, *more])}")
    return described


def _harmless(candidate: Candidate, failing: Failing, cells: list[Cell]) -> dict[Cell, str]:
    """What may be shown for each."""
    types = column_types(candidate.db, failing.model.relation)
    behind = [table for table in candidate.site.tables if table.raw_name in failing.model.inputs]
    values = {(value, types[column]) for column, value in cells if value}
    personal = access.personal_among(candidate.db, behind, list(values))
    return {
        (column, value): "[personal]" if (value, types[column]) in personal else _short(value)
        for column, value in cells
    }


def _short(value: str | None) -> str:
    if value is None:
        return "null"
    text = value if len(value) <= VALUE_LENGTH else f"{value[:VALUE_LENGTH]}..."
    is_plain = text and text.isprintable() and text == text.strip() and "," not in text
    return text if is_plain else repr(text)


def _days(row: NamedRow) -> list[str]:
    if not row.first_day:
        return []
    if row.first_day == row.last_day:
        return [f"day {row.first_day}"]
    return [f"days {row.first_day} to {row.last_day}"]
