"""Finds an earlier publication, and reads its tables from the lake."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta

from psycopg.sql import Identifier

from daybook.core.errors import Blocked, Refused
from daybook.core.postgres import Connection, scalar
from daybook.core.settings import Settings
from daybook.core.site import Site
from daybook.lake import paths
from daybook.ledger import archive, publications
from daybook.ledger.archive import PublicationRecord
from daybook.ledger.builds import short_name
from daybook.ledger.copies import PUBLISHED
from daybook.ledger.publications import Publication, with_schema
from daybook.publish import copies, putting_back
from daybook.warehouse import schemas
from daybook.warehouse.definitions import Definition

THEN = Identifier("pg_temp", "as_published")
LISTED = "`daybook history` lists them."
# Every date written without dashes is longer.
ID_DIGITS = 7


def find(settings: Settings, db: Connection, when: str) -> Publication:
    """`when` is a publication's number, or a time in the business time zone. A day means its end."""
    if when.isascii() and when.isdigit() and len(when) <= ID_DIGITS:
        if found := publications.with_id(db, int(when)):
            return found
        raise Refused(f"There is no publication {when}. {LISTED}")
    instant = _instant(settings, when)
    if found := publications.current_at(db, instant):
        return found
    raise Refused(f"Nothing had been published by {instant:%Y-%m-%d %H:%M:%S %Z}. {LISTED}")


def _instant(settings: Settings, text: str) -> datetime:
    try:
        is_day = len(text) <= len(str(date.max))
        instant = datetime.combine(date.fromisoformat(text), time.max) if is_day else datetime.fromisoformat(text)
    except ValueError:
        raise Refused(
            f"{text!r} is neither a publication's number nor a time. Write 12, 2026-03-01 or '2026-03-01 09:30'."
        ) from None
    return instant if instant.tzinfo else instant.replace(tzinfo=settings.timezone)


def oldest_kept(settings: Settings, db: Connection, now: datetime) -> int:
    """The first publication that readers saw within `history_days`."""
    found = settings.history_days and publications.current_at(db, now - timedelta(days=settings.history_days))
    return found.publication_id if found else 1


def record_of(site: Site, db: Connection, publication: Publication) -> PublicationRecord:
    """Of a publication whose tables the lake has."""
    number = publication.publication_id
    if number < (oldest := oldest_kept(site.settings, db, datetime.now(UTC))):
        raise Refused(
            f"Publication {number} is no longer kept: history_days is {site.settings.history_days}."
            f" The oldest that is kept is {oldest}."
        )
    record = archive.read_publication(site.lake, number)
    if not record:
        raise Blocked(f"{site.lake.url}/{paths.publication_path(number)} is missing or damaged.")
    if record.copies is None:
        raise Refused(f"The lake has no tables of publication {number}. Daybook 0.1.0 kept none. Choose a later one.")
    return record


def tables_of(record: PublicationRecord) -> list[str]:
    """By their short names."""
    folders = [folder for folder in record.copies or () if folder.startswith(PUBLISHED)]
    return sorted(short_name(*putting_back.place_of(folder)) for folder in folders)


@contextmanager
def table_at(site: Site, db: Connection, record: PublicationRecord, table: str) -> Iterator[Definition]:
    """Inside the block, THEN holds that table as it was published."""
    folder = PUBLISHED + with_schema(table)
    if not (record.copies and folder in record.copies):
        number = record.publication.publication_id
        raise Refused(f"Publication {number} has no table {table}. It has: {', '.join(tables_of(record))}.")
    with db.transaction(force_rollback=True):
        yield copies.read_rows(site.lake, db, folder, record.copies[folder], THEN).definition


def may_read(db: Connection, role: str, then: Definition) -> bool:
    """Its past is for those who may read a table now, and whom its grants did not shut out then."""
    table = Identifier(then.schema, then.table)
    exists = schemas.exists(db, table)
    if exists and not may_read_now(db, role, table):
        return False
    if "public" in then.readers or (exists and "reader" in then.readers):
        return True
    query = "select bool_or(pg_has_role(%s, oid, 'usage')) from pg_roles where rolname = any(%s) or rolname = user"
    return bool(scalar(db, query, [role, then.readers]))


def may_read_now(db: Connection, role: str, table: Identifier) -> bool:
    return bool(scalar(db, "select has_table_privilege(%s, %s, 'select')", [role, table.as_string()]))


def require_readable(db: Connection, role: str, then: Definition) -> None:
    if not may_read(db, role, then):
        raise Refused(
            f"The role {role} may not read {then.schema}.{then.table}, or could not then."
            " Set DAYBOOK_ANALYST_URL to a login that may."
        )
