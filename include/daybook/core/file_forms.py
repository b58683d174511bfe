"""What a user can declare about a file: how it spells values, and where its rows are."""

import re
from typing import Annotated, Literal

import webencodings
from pydantic import Field, field_validator

from daybook.core.config import Config

NOT_IN_A_WORD = "(?:(?<![a-z])|(?![a-z]))"


class Spelling(Config):
    """How a file writes values, for the cases in which the file itself does not show it."""

    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # For a column of dates or times: a format of strptime, or the name of a count.
    formats: dict[str, Annotated[str, Field(pattern=r"%[Yy]|^(epoch_(s|ms|us)|excel)$")]] = {}
    negative: Literal["CR", "DR"] | None = None
    nulls: list[str] = []

    @field_validator("formats")
    @classmethod
    def _count_hours_one_way(cls, formats: dict[str, str]) -> dict[str, str]:
        if any("%p" in each and re.search("%-?H", each) for each in formats.values()):
            raise ValueError("with %p, write the hour as %I. %H would ignore it")
        return formats


class Layout(Config):
    """Where a file's rows are. In `skip` and `keep`, a star stands for any other words."""

    encoding: str = "utf-8"
    sheet: str | None = None
    # The names of the columns, for a file that has no header.
    header: list[str] = []
    skip: list[str] = []
    keep: list[str] = []

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, label: str) -> str:
        if not webencodings.lookup(label):
            raise ValueError("give a name that browsers know, such as windows-1252, shift_jis or utf-16")
        return label

    def is_skipped(self, row: list[str]) -> bool:
        """A label with a star could match any remark, so it counts only in the first cell that has text."""
        cells = [cell for cell in row if cell.strip()]
        whole_labels = [label for label in self.skip if "*" not in label]
        return bool(cells) and (_matches(cells[0], self.skip) or any(_matches(cell, whole_labels) for cell in cells))

    def is_kept(self, cell: str) -> bool:
        return _matches(cell, self.keep)


def _matches(cell: str, labels: list[str]) -> bool:
    patterns = (f"{NOT_IN_A_WORD}.*{NOT_IN_A_WORD}".join(map(re.escape, label.split("*"))) for label in labels)
    return any(re.fullmatch(pattern, cell.strip(), re.IGNORECASE | re.DOTALL) for pattern in patterns)
