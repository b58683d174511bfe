"""The `daybook` command. Each command imports what it needs when it runs, so that `status` starts at once."""

from collections.abc import Callable

import typer

from daybook.cli import analysing, deciding, examples, looking, operating, running, sources, stack
from daybook.cli.output import run_command

app = typer.Typer(
    help="Take orders from Postgres, through S3, dbt and a gate, to tables that readers can trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

PANELS: dict[str, list[Callable[..., None]]] = {
    "Run": [running.run, running.reconcile],
    "Look": [looking.status, looking.health, looking.report, analysing.diff],
    "Decide": [deciding.accept, deciding.quarantine, deciding.approve, deciding.revoke, deciding.list_decisions],
    "Operate": [stack.init, stack.up, stack.down, operating.doctor, operating.restore, operating.erase],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(command.__name__.removeprefix("list_"), rich_help_panel=panel)(command)
app.add_typer(sources.app, name="source", rich_help_panel="Operate")
app.add_typer(examples.app, name="example", rich_help_panel="Operate")


def main() -> None:
    run_command(app)
