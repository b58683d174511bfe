"""The value axis of a chart."""

from collections.abc import Iterable
from decimal import Decimal
from math import ceil, floor, log10

MOST_STEPS = 3
UNITS = ((10**9, "B"), (10**6, "M"), (10**3, "k"))


def axis(values: Iterable[float | Decimal]) -> list[tuple[float, str]]:
    """Round values with their labels, lowest first. They take in zero and all of these."""
    numbers = [0.0, *map(float, values)]
    low, high = min(numbers), max(numbers)
    rough = (high - low) / MOST_STEPS or 1
    step = next(each for digit in (1, 2, 5, 10) if (each := digit * 10 ** floor(log10(rough))) >= rough)
    last = ceil(high / step) if high > low else 1
    return [(number * step, _label(number * step)) for number in range(floor(low / step), last + 1)]


def _label(value: float) -> str:
    for size, unit in UNITS:
        if abs(value) >= size:
            return f"{value / size:g}{unit}"
    return f"{value:g}"
