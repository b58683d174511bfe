"""`daybook quarantine`"""

from daybook.cli.support.deciding import decide_about_rows
from daybook.cli.support.options import Check, Keys, Preview, TableOrModel, Why
from daybook.operations import decisions


def quarantine(table: TableOrModel, why: Why, keys: Keys = None, check: Check = None, dry_run: Preview = False) -> None:
    """Keep rows, as they are now, out of the models. The next run publishes without them."""
    decide_about_rows(decisions.quarantine, table, keys, check, why, dry_run)
