"""`daybook upgrade`"""

import typer

from daybook.cli.support.options import require_project
from daybook.cli.support.output import console
from daybook.cli.up import start
from daybook.core.settings import home


def upgrade() -> None:
    """Bring a project made by an earlier release up to this one. Your edits are kept."""
    from daybook.operations.project import template
    from daybook.operations.project.upgrade import require_current, upgrade_files
    from daybook.stack import local

    require_project()
    for line in upgrade_files(home()):
        console.print(line)
    require_current(home())
    console.print(f"The project's files are those of Daybook {template.release()}.")
    if local.is_running():
        raise typer.Exit(start(demo=None, in_compose=False))
    console.print("The next start migrates the warehouse:  daybook up")
