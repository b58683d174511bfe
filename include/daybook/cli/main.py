"""The `daybook` command: the engine's commands, and those of the project's extensions."""

import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from daybook.cli import analyst, demo, source, warehouse
from daybook.cli.accept import accept
from daybook.cli.approve import approve
from daybook.cli.decisions import decisions
from daybook.cli.diff import diff
from daybook.cli.doctor import doctor
from daybook.cli.down import down
from daybook.cli.erase import erase
from daybook.cli.health import health
from daybook.cli.history import history
from daybook.cli.init import init
from daybook.cli.quarantine import quarantine
from daybook.cli.reconcile import reconcile
from daybook.cli.restore import restore
from daybook.cli.revoke import revoke
from daybook.cli.rollback import rollback
from daybook.cli.run import run
from daybook.cli.show import show
from daybook.cli.status import status
from daybook.cli.support.options import prefer_this_folder
from daybook.cli.support.output import console, run_command
from daybook.cli.up import up
from daybook.cli.upgrade import upgrade
from daybook.cli.verify import verify
from daybook.core.errors import Refused
from daybook.core.extensions import Extension, load_extensions
from daybook.core.settings import home

PANELS: dict[str, list[Callable[..., None]]] = {
    "Run": [run, reconcile],
    "Look": [status, health, history, show, diff, verify],
    "Decide": [accept, quarantine, approve, rollback, revoke, decisions],
    "Operate": [init, up, down, upgrade, doctor, restore, erase],
}
GROUPS = {"source": source.app, "analyst": analyst.app, "warehouse": warehouse.app}
# These act on the project in the current folder, whichever env.sh the shell has sourced.
BY_FOLDER = ("up", "down", "upgrade", "demo")
# These must work whatever state a project's own code is in.
WITHOUT_EXTENSIONS = ("init", "down", "--version")
OWN_PANEL = "This project's own"


def _print_version(is_asked: bool) -> None:
    if is_asked:
        console.print(f"daybook {version('daybook')}")
        raise typer.Exit


def options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Take rows from your sources, through S3, dbt and a gate, to tables that readers can trust."""


def create_app(extensions: list[Extension]) -> typer.Typer:
    app = typer.Typer(callback=options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for panel, commands in PANELS.items():
        for command in commands:
            app.command(rich_help_panel=panel)(command)
    for name, group in GROUPS.items():
        app.add_typer(group, name=name, rich_help_panel="Operate")
    has_demo = any(extension.demo for extension in extensions)
    app.add_typer(demo.app, name="demo", rich_help_panel="Operate", hidden=not has_demo)
    _add_own_commands(app, {words: command for each in extensions for words, command in each.commands.items()})
    return app


def _add_own_commands(app: typer.Typer, commands: dict[str, Callable[..., None]]) -> None:
    taken = {*GROUPS, "demo", *(command.__name__ for panel in PANELS.values() for command in panel)}
    groups: dict[str, typer.Typer] = {}
    for words, command in commands.items():
        first, _, second = words.partition(" ")
        if first in taken:
            raise Refused(f"An extension adds `daybook {words}`, and Daybook has `{first}` already. Rename it.")
        if not second:
            app.command(first, rich_help_panel=OWN_PANEL)(command)
            continue
        if first not in groups:
            groups[first] = typer.Typer(help=command.__doc__, no_args_is_help=True)
            app.add_typer(groups[first], name=first, rich_help_panel=OWN_PANEL)
        groups[first].command(second)(command)


def main() -> None:
    first_word = sys.argv[1] if sys.argv[1:] else ""
    if first_word in BY_FOLDER:
        prefer_this_folder()
    run_command(lambda: create_app([] if first_word in WITHOUT_EXTENSIONS else load_extensions(home()))())
