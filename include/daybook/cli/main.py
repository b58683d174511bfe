"""The `daybook` command. Each command imports what it needs when it runs, so that `status` starts at once."""

from collections.abc import Callable

import typer

from daybook.cli import deciding, examples, looking, running, stack
from daybook.cli.output import run_command

app = typer.Typer(
    help="Take orders from Postgres, through S3, dbt and a gate, to tables that readers can trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

PANELS: dict[str, list[Callable[..., None]]] = {
    "Run": [running.run, running.reconcile],
    "Look": [looking.status, looking.report],
    "Decide": [deciding.accept, deciding.quarantine, deciding.approve, deciding.revoke, deciding.list_decisions],
    "Operate": [stack.up, stack.down],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(command.__name__.removeprefix("list_"), rich_help_panel=panel)(command)
app.add_typer(examples.app, name="example", rich_help_panel="Operate")


def main() -> None:
    run_command(app)
