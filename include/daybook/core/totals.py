"""A count of rows, and exact sums of their numeric columns."""

from dataclasses import dataclass, field
from decimal import MAX_PREC, Context, Decimal
from typing import Self

EXACT = Context(prec=MAX_PREC, traps=[])


@dataclass
class Totals:
    """What one side counts and sums."""

    rows: int = 0
    sums: dict[str, Decimal] = field(default_factory=dict)

    @classmethod
    def of_text(cls, rows: int, sums: dict[str, str]) -> Self:
        return cls(rows, {column: Decimal(total) for column, total in sums.items()})

    def add(self, other: Self) -> None:
        self.rows += other.rows
        for column, value in other.sums.items():
            self.sums[column] = EXACT.add(self.sums.get(column, 0), value)

    def subtract(self, other: Self) -> None:
        self.add(type(self)(-other.rows, {column: value.copy_negate() for column, value in other.sums.items()}))

    def has_same_sum(self, other: Self, column: str) -> bool:
        """As in Postgres, NaN equals NaN."""
        mine = self.sums.get(column, Decimal(0))
        theirs = other.sums.get(column, Decimal(0))
        return mine == theirs or (mine.is_nan() and theirs.is_nan())
