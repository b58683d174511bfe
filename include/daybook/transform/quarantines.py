"""Keeps a model's rows that are in quarantine out of it, by a filter around its SQL."""

import re

from daybook.ledger import model_rows
from daybook.ledger.model_rows import Item

START = "/*quarantine*/"
END = "/*end quarantine*/"
FILTER = re.compile(f"{re.escape(START)}.*?{re.escape(END)}", re.DOTALL)
ALIAS = "_model"


def filtered(template: str, items: list[Item]) -> str:
    is_named = model_rows.is_named(items, ALIAS).as_string()
    opening = f"{START} select * from ( {END}"
    closing = f"{START} ) as {ALIAS} where not {{% raw %}}{is_named}{{% endraw %}} {END}"
    return f"{opening}\n{template}\n{closing}"


def unfiltered(select: str) -> str:
    """The filter looks at one row at a time, so whatever can be proved without it also holds with it."""
    return FILTER.sub("", select)
