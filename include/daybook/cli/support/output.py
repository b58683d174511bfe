"""What commands print, and how they end."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import psycopg
from botocore.exceptions import BotoCoreError, ClientError
from rich.console import Console

from daybook.core.errors import DaybookError, NotYet

INTERRUPTED = 130

# Users' text is printed as it is: no markup, and no wrapping of commands that will be pasted.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def step(name: str) -> Iterator[None]:
    started = time.monotonic()
    with console.status(name):
        yield
    console.print(f"✓ {name} ({time.monotonic() - started:.0f} s)")


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def run_command(command: Callable[[], int | None]) -> NoReturn:
    """Exit with the command's code, or with a message in place of a traceback."""
    try:
        sys.exit(command())
    except DaybookError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except NotYet as error:
        sys.exit(str(error))
    except psycopg.OperationalError as error:
        sys.exit(f"Postgres does not answer: {error}\nIs the stack up? Start it with `make up`.")
    except psycopg.errors.InsufficientPrivilege as error:
        sys.exit(f"Postgres refuses: {error}\n`daybook doctor` names the grants that are missing.")
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"S3 fails: {error}\nIs the stack up? If so, check the lake with `daybook doctor`.")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
