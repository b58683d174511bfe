"""`daybook reconcile`"""

import typer

from daybook.cli.support.options import SourceName, find_source
from daybook.orchestration.connections import open_site


def reconcile(source: SourceName = None) -> None:
    """Find and publish the deletes and edits that daily runs cannot see. Exit codes as for run."""
    from daybook.cli.support import follow

    dag = find_source(open_site(), source).reconcile_dag
    raise typer.Exit(follow.run_dag(dag, {}))
