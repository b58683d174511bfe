"""`daybook accept`"""

from daybook.cli.support.deciding import decide_about_rows
from daybook.cli.support.options import Check, Keys, Preview, TableOrModel, Why
from daybook.operations import decisions


def accept(table: TableOrModel, why: Why, keys: Keys = None, check: Check = None, dry_run: Preview = False) -> None:
    """Let rows through the checks that they fail, as they are now. The next run publishes them."""
    decide_about_rows(decisions.accept, table, keys, check, why, dry_run)
