"""How one person's values are known in any table, whatever a model has called their columns."""

from dataclasses import dataclass
from hashlib import sha256

from psycopg.sql import Composable, Identifier

from daybook.core import pgtypes
from daybook.core.postgres import cast, joined, sql
from daybook.operations.erasure.matching import equals, has_key, holds, is_text, pattern
from daybook.operations.onboarding.naming import PERSONAL
from daybook.warehouse.definitions import Definition

# In place of a value within a longer cell. JSON and arrays can hold it, with or without quotes.
IN_ITS_PLACE = r"\1null"


@dataclass(frozen=True)
class Person:
    """All values are in lower case. Each list is matched more narrowly than the one before it."""

    # Nobody else has these, so they are the person's wherever they stand.
    own: list[str]
    # In the person's rows: these, which others have too.
    shared: list[str]
    # In the person's rows, as a whole cell: the words and hashes of all.
    parts: list[str]
    # In the person's rows, under one of `columns` or a name like them: any value, even one that is also a region.
    values: list[str]
    columns: list[str]
    # In the person's rows, in a column of any type: birthdays, and long numbers.
    figures: list[str]
    key: dict[str, str]
    # The name of what its table has a row for, and the keys of those who share a value with the person.
    noun: str
    namesakes: list[list[str]]

    @property
    def salt(self) -> str:
        return sha256(repr(self.values).encode()).hexdigest()

    def tests(self, table: Definition) -> dict[str, Composable]:
        """For each column that can hold one of the values, the SQL that says whether a row's does."""
        tests: dict[str, Composable] = {}
        for name, type_ in table.types_by_column.items():
            in_their_row = [equals(name, self.values)] if name in self.columns or PERSONAL.search(name) else []
            if is_text(type_):
                in_their_row += [holds(name, self.shared), equals(name, self.parts)]
            elif self.figures and (type_ in pgtypes.TIMES or pgtypes.holds("numeric", type_)):
                in_their_row.append(equals(name, self.figures))
            if in_their_row:
                tests[name] = sql(
                    "({is_own} or (({is_theirs}) and {is_their_row}))",
                    is_own=holds(name, self.own if is_text(type_) else []),
                    is_theirs=joined(in_their_row, " or "),
                    is_their_row=self._is_their_row(table),
                )
        return tests

    def remainder(self, table: Definition, column: str, type_: str) -> Composable:
        """What is left of a cell. A list of many people keeps the others."""
        if not is_text(table.types_by_column[column]):
            return cast(None, type_)
        rest = sql(
            "regexp_replace(concat({column}), case when {is_their_row} then {every} else {own} end, {instead}, 'gi')",
            column=Identifier(column),
            is_their_row=self._is_their_row(table),
            every=pattern(self.own + self.shared),
            own=pattern(self.own),
            instead=IN_ITS_PLACE,
        )
        unless_whole = sql(
            "(case when not {whole} then {rest} end)", whole=equals(column, self.values + self.parts), rest=rest
        )
        return cast(unless_whole, type_)

    def _is_their_row(self, table: Definition) -> Composable:
        """It has their key, or a whole cell that is theirs alone, and not a namesake's key."""
        keys = self._key_columns(table)
        signs = [has_key(columns, [list(self.key.values())]) for columns in keys]
        others = [has_key(columns, self.namesakes) for columns in keys if columns != ["id"]]
        cells = [equals(name, self.own) for name, type_ in table.types_by_column.items() if is_text(type_)]
        return sql(
            "({has_key} or (({cells}) and not ({is_anothers})))",
            has_key=joined([sql("false"), *signs], " or "),
            cells=joined([sql("false"), *cells], " or "),
            is_anothers=joined([sql("false"), *others], " or "),
        )

    def _key_columns(self, table: Definition) -> list[list[str]]:
        """Models often rename a customer's `id` to `customer_id`."""
        if len(self.key) > 1:
            return [list(self.key)] if self.key.keys() <= set(table.columns) else []
        renamed = [name for name in (f"{self.noun}_id", f"{self.noun}_key") if name in table.columns]
        return [[name] for name in renamed or self.key if name in table.columns]
