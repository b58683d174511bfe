"""Where each thing lives in the lake."""

import re
from datetime import date, datetime

from daybook.core.sources import Table

REPAIRS = "_repairs/"
STAGED = "_staged/"
DAMAGED = "_damaged/"
COPIES = "_tables/"
LEDGER = "_ledger/"
LAKE_ID = "_ledger/id"
DECISIONS = "_ledger/decisions/"
PUBLICATIONS = "_ledger/publications/"
RECEIPTS = "_ledger/receipts/"


def days_prefix(table: Table) -> str:
    return f"{table.source}/{table.name}/dt="


def day_path(table: Table, day: date) -> str:
    return f"{days_prefix(table)}{day}/data.parquet"


def day_in(path: str) -> date | None:
    match = re.search(r"/dt=(\d{4}-\d\d-\d\d)/data\.parquet$", path)
    return date.fromisoformat(match[1]) if match else None


def repairs_prefix(table: Table) -> str:
    return f"{REPAIRS}{table.source}/{table.name}/"


def repair_path(table: Table, observed_at: datetime, part: int) -> str:
    """Rows read by key belong to no day."""
    return f"{repairs_prefix(table)}{stamp(observed_at)}-{part}.parquet"


def of_table(table: Table) -> tuple[str, ...]:
    """The prefixes of the objects that raw is loaded from."""
    return days_prefix(table), repairs_prefix(table)


def of_source(source: str) -> tuple[str, ...]:
    """The prefixes of every object that holds a source's rows."""
    return tuple(f"{prefix}{source}/" for prefix in ("", REPAIRS, STAGED, DAMAGED))


def copy_path(folder: str, publication_id: int) -> str:
    return f"{COPIES}{folder}/{publication_id:010}.parquet"


def copy_in(path: str) -> tuple[str, int]:
    """The folder and the publication of a table's file."""
    folder, _, name = path.removeprefix(COPIES).rpartition("/")
    return folder, int(name.removesuffix(".parquet"))


def publication_path(publication_id: int) -> str:
    return f"{PUBLICATIONS}{publication_id:010}.json"


def decision_path(decision_id: int) -> str:
    return f"{DECISIONS}{decision_id:010}.json"


def receipt_path(decision_id: int) -> str:
    return f"{RECEIPTS}{decision_id:010}.json"


def stamp(instant: datetime) -> str:
    return f"{instant:%Y%m%dT%H%M%S.%fZ}"
