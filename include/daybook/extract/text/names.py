"""Finds the declared columns among the names that a file or an API uses. An exact name always wins."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from daybook.extract.text.texts import BadInput


def likeness(name: str) -> tuple[str, ...]:
    """The name itself, and then ever looser forms of it. A percentage is never taken for its amount."""
    folded = unicodedata.normalize("NFKC", name).strip().casefold()
    without_spacers = re.sub(r"(?<=\w)[\s_.-]+(?=[^\W_])", "", folded)
    # Letters, digits, and the marks that tell words apart in scripts such as Thai.
    bare = "".join(each for each in folded if each == "%" or unicodedata.category(each)[0] in "LNM")
    return name, folded, without_spacers, bare


def currency_in(name: str) -> str:
    return "".join(each for each in name if unicodedata.category(each) == "Sc")


def loosely(name: str) -> str:
    """Invoice ID, invoice_id and InvoiceId are one column."""
    return likeness(name)[-1]


def candidates(name: str, found: Iterable[str], wanted: Collection[str]) -> list[list[str]]:
    """The names that may mean this one, in groups from the most alike. One that is wanted as it is means itself."""
    forms = likeness(name)
    groups: list[list[str]] = [[] for _ in forms]
    for each in (each for each in found if each == name or each not in wanted):
        alike = [bool(own) and own == theirs for own, theirs in zip(forms, likeness(each), strict=True)]
        if any(alike) and currency_in(name) in ("", currency_in(each)):
            groups[alike.index(True)].append(each)
    return [group for group in groups if group]


def best(name: str, groups: list[list[str]], line: int | None) -> str:
    first, *others = groups[0]
    if others:
        raise BadInput(line, f"both {first!r} and {others[0]!r} may be the column {name}. Declare its exact name")
    return first


def positions(header: list[str], wanted: list[str], line: int | None) -> list[int]:
    groups = {name: candidates(name, header, wanted) for name in wanted}
    if missing := [name for name in wanted if not groups[name]]:
        raise BadInput(line, f"there is no column {', '.join(missing)}. Add it, or name it so")
    return [header.index(best(name, groups[name], line)) for name in wanted]
