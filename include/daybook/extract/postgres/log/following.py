"""Reads a slot up to a snapshot, and moves it on once the rows are in the lake."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from psycopg.rows import scalar_row

from daybook.core.postgres import Connection, connect, scalar, sql
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable, PostgresSource
from daybook.extract.database.snapshot import Changes
from daybook.extract.postgres.log import decoding, setup
from daybook.extract.postgres.snapshot import PostgresSnapshot
from daybook.ledger import slots
from daybook.ledger.slots import Slot

XIDS = 2**32
# A commit that does not wait for the disk is written within three times wal_writer_delay.
FLUSH_SECONDS = 0.7
MESSAGES_AT_ONCE = 2000
PEEK = """
    select data from pg_logical_slot_peek_binary_changes(
        {slot}, {end}, null, 'proto_version', '1', 'publication_names', {publication}
    )
"""


@dataclass(frozen=True)
class Visibility:
    """Which transactions a snapshot sees."""

    next_xid: int
    running: set[int]

    @classmethod
    def of(cls, db: Connection) -> "Visibility":
        _, next_xid, running = scalar(db, "select pg_current_snapshot()::text").split(":")
        return cls(int(next_xid) % XIDS, {int(xid) % XIDS for xid in running.split(",") if xid})

    def sees(self, xid: int) -> bool:
        has_begun = 0 < (self.next_xid - xid) % XIDS < XIDS // 2
        return has_begun and xid not in self.running


@dataclass(frozen=True)
class Log:
    """A slot that was there before the snapshot is taken."""

    site: Site
    source: PostgresSource
    warehouse: Connection
    slot: Slot
    notes: list[str]

    def changes(self, snapshot: PostgresSnapshot, open_days: list[date]) -> Changes:
        tables = self.source.tables
        with snapshot.connection() as db:
            visibility = Visibility.of(db)
            standings = {name: setup.standing(db, table) for name, table in tables.items()}
        files = {name: f"{each.membership} {each.files}" for name, each in standings.items() if each.is_followed}
        by_oid: dict[int, list[DatabaseTable]] = {}
        for name in files:
            by_oid.setdefault(standings[name].oid or 0, []).append(tables[name])

        keys: dict[str, dict[str, None]] = {name: {} for name in files}
        to_compare = {name for name in files if self.slot.tables.get(name) != files[name]}
        with connect(self.site.url_of(self.source.connection)) as db:
            end = _flushed_end(db)
            # A commit can be in the log before a snapshot sees it. The slot stays before the first such one.
            passed: str | None = None
            previous = self.slot.position
            for transaction in decoding.transactions(self._messages(db, end), by_oid):
                if not visibility.sees(transaction.xid):
                    passed = passed or previous
                    continue
                previous = _as_lsn(transaction.end)
                to_compare |= transaction.unkeyed
                for name, changed in transaction.keys.items():
                    keys[name] |= dict.fromkeys(changed)

        today = max(open_days, default=None)
        open_day = today or (None if to_compare else self.slot.open_day)
        return Changes(
            keys={
                name: snapshot.as_stored(tables[name], list(found)) if found else []
                for name, found in keys.items()
                if name not in to_compare
            },
            to_compare=to_compare,
            covers_open_days=bool(today) and self.slot.open_day == today,
            notes=[*self.notes, *self._notes(standings, to_compare)],
            slot=Slot(self.source.name, self.slot.name, self.slot.publication, passed or end, files, open_day),
        )

    def confirm(self, changes: Changes) -> None:
        """The ledger goes first. A slot that is ahead of it has been read by some other warehouse."""
        if not changes.slot:
            return
        with self.warehouse.transaction():
            slots.save(self.warehouse, changes.slot)
        advance = """
            select pg_replication_slot_advance(slot_name, %(position)s) from pg_replication_slots
            where slot_name = %(name)s and confirmed_flush_lsn < %(position)s::pg_lsn
        """
        with connect(self.site.url_of(self.source.connection)) as db:
            db.execute(advance, {"name": changes.slot.name, "position": changes.slot.position})

    def _messages(self, db: Connection, end: str) -> Iterator[bytes]:
        query = sql(PEEK, slot=self.slot.name, end=end, publication=setup.publication_name(self.source.name))
        with db.transaction(), db.cursor("log", binary=True, row_factory=scalar_row) as cursor:
            cursor.execute(query)
            while messages := cursor.fetchmany(MESSAGES_AT_ONCE):
                yield from messages

    def _notes(self, standings: dict[str, setup.Standing], to_compare: set[str]) -> Iterator[str]:
        for name in sorted(to_compare & self.slot.tables.keys()):
            yield f"{name} was compared whole: the log cannot tell all that changed, as after a TRUNCATE or an ALTER."
        for name, each in standings.items():
            if not each.can_be_followed:
                yield f"{name} is read without the log, because {setup.UNFOLLOWABLE}."


def open_log(site: Site, source: PostgresSource, warehouse: Connection) -> Log | None:
    """None for a source that does not use its log. If it once did, its slot is dropped."""
    known = slots.of_source(warehouse, source.name)
    if source.capture != "log":
        if known:
            setup.remove(site, warehouse, source)
        return None
    with connect(site.url_of(source.connection)) as db:
        notes = setup.prepare(site, db, source)
        publication = setup.publication_oid(db, source.name) or 0
        if known and known.publication == publication and _goes_on_from(db, known):
            return Log(site, source, warehouse, known, notes)

        name = setup.slot_name(site, source.name)
        slots.forget(warehouse, source.name)
        setup.drop_slot(db, name)
        position = scalar(db, "select lsn::text from pg_create_logical_replication_slot(%s, 'pgoutput')", [name])
    cause = "The source's slot was lost, or had moved" if known else "Daybook had no place in the source's log"
    notes.append(f"{cause}. It has a new one, and the tables were compared whole.")
    return Log(site, source, warehouse, Slot(source.name, name, publication, position, {}, None), notes)


def _goes_on_from(db: Connection, slot: Slot) -> bool:
    query = """
        select wal_status <> 'lost' and %(position)s::pg_lsn between confirmed_flush_lsn and pg_current_wal_lsn()
        from pg_replication_slots where slot_name = %(name)s and database = current_database()
    """
    return bool(scalar(db, query, {"name": slot.name, "position": slot.position}))


def _flushed_end(db: Connection) -> str:
    """Only what is on the source's disk can be decoded, and a snapshot may see a commit that is not there yet."""
    written = scalar(db, "select pg_current_wal_insert_lsn()::text")
    deadline = time.monotonic() + FLUSH_SECONDS
    query = "select flushed::text, flushed >= %s::pg_lsn from pg_current_wal_flush_lsn() as flushed"
    while True:
        [(flushed, has_all)] = db.execute(query, [written])
        if has_all or time.monotonic() > deadline:
            return str(flushed)
        time.sleep(0.02)


def _as_lsn(position: int) -> str:
    return f"{position >> 32:X}/{position & 0xFFFFFFFF:X}"
