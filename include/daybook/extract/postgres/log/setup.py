"""What a source needs for its log to be read: a publication of its tables, and a slot. Neither may harm it."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from secrets import token_hex

from psycopg import errors
from psycopg.sql import Composed, Identifier

from daybook.core.errors import Blocked, DaybookError, NotYet
from daybook.core.postgres import Connection, connect, records, scalar, sql, sql_file
from daybook.core.problems import Problem
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable, PostgresSource
from daybook.lake import paths
from daybook.ledger import slots

LOCK_TIMEOUT = "2s"
UNFOLLOWABLE = "it is no plain logged table, or its replica identity is not an index that holds its key"
UNBOUNDED = (
    "If runs stop, the slot keeps the source's log until its disk is full."
    " Bound that:  alter system set max_slot_wal_keep_size = '20GB'"
)


@dataclass(frozen=True)
class Standing:
    """One table, as the source's catalog has it."""

    oid: int | None
    can_be_followed: bool
    # Another one each time that the table joins the publication.
    membership: int | None
    # Another one after a TRUNCATE, a rewrite, or a change of partitions or columns, none of which the log spells out.
    files: str | None

    @property
    def is_followed(self) -> bool:
        return self.can_be_followed and bool(self.membership)


def publication_name(source: str) -> str:
    return f"daybook_{source}"


def slot_name(site: Site, source: str) -> str:
    """Two installations may read one database. The lake's own id keeps their slots apart, also through a restore."""
    if not site.lake.etags(paths.LAKE_ID):
        site.lake.replace(paths.LAKE_ID, io.BytesIO(token_hex(4).encode()), etag=None)
        site.lake.sync()
    return f"{publication_name(source)}_{site.lake.read(paths.LAKE_ID).decode()}"


def standing(db: Connection, table: DatabaseTable) -> Standing:
    parts = {"table": Identifier(*table.origin).as_string(), "publication": publication_name(table.source)}
    return records(db, Standing, sql_file(__file__, "tables.sql", key=table.key, columns=list(table.columns), **parts))[
        0
    ]


def publication_oid(db: Connection, source: str) -> int | None:
    oid: int | None = scalar(
        db, "select oid::bigint from pg_publication where pubname = %s", [publication_name(source)]
    )
    return oid


def for_the_server(db: Connection) -> list[str]:
    """What an administrator has to do before this role can read the log."""
    if scalar(db, "select pg_is_in_recovery()"):
        return ["-- This is a replica. Point the Connection at its primary."]
    steps = []
    if scalar(db, "show wal_level") != "logical":
        steps.append("alter system set wal_level = logical;  -- then restart; on RDS, set rds.logical_replication")
    query = """
        select rolreplication or rolsuper or coalesce(pg_has_role(to_regrole('rds_replication'), 'member'), false)
        from pg_roles where rolname = user
    """
    if not scalar(db, query):
        role = Identifier(scalar(db, "select user")).as_string()
        steps.append(f"alter role {role} replication;  -- on RDS: grant rds_replication to {role}")
    return steps


def for_the_tables(db: Connection, source: PostgresSource) -> list[Composed]:
    """What their owner has to run. A table that has lost its identity leaves, or its updates would fail."""
    name = Identifier(publication_name(source.name))
    steps = []
    if not publication_oid(db, source.name):
        options = "publish = 'insert, update, delete', publish_via_partition_root"
        steps.append(sql(f"create publication {{name}} with ({options})", name=name))
    for origin, table in {table.origin: table for table in source.tables.values()}.items():
        found = standing(db, table)
        if found.can_be_followed != bool(found.membership):
            action = "add" if found.can_be_followed else "drop"
            steps.append(
                sql(f"alter publication {{name}} {action} table {{table}}", name=name, table=Identifier(*origin))
            )
    drop = "alter publication {name} drop table {table}"
    return steps + [sql(drop, name=name, table=table) for table in _no_longer_listed(db, source)]


def _no_longer_listed(db: Connection, source: PostgresSource) -> list[Identifier]:
    """Such as a table that was renamed. None, if a second installation may read them."""
    query = """
        select nspname, relname from pg_publication_rel
        join pg_publication on pg_publication.oid = prpubid
        join pg_class on pg_class.oid = prrelid
        join pg_namespace on pg_namespace.oid = relnamespace
        where pubname = %s
    """
    if _count_slots(db, source.name) > 1:
        return []
    published = set(map(tuple, db.execute(query, [publication_name(source.name)])))
    return [Identifier(*origin) for origin in sorted(published - {table.origin for table in source.tables.values()})]


def _count_slots(db: Connection, source: str) -> int:
    query = "select count(*) from pg_replication_slots where database = current_database() and slot_name ~ %s"
    return int(scalar(db, query, [f"^{publication_name(source)}_[0-9a-f]{{8}}$"]))


def prepare(site: Site, db: Connection, source: PostgresSource) -> list[str]:
    """Publish the tables, as far as Daybook may. Returns what there is to tell."""
    if steps := for_the_server(db):
        raise Blocked(_asking(source, [*steps, *_texts(for_the_tables(db, source))]))
    statements = for_the_tables(db, source)
    if not statements or _run_as_owner(site, source, statements):
        return []
    message = _asking(source, _texts(for_the_tables(db, source)))
    if not publication_oid(db, source.name):
        raise Blocked(message)
    return [message]


def offer(db: Connection, source: PostgresSource) -> str:
    """For `daybook source add`."""
    offered = f"To get deletes and silent edits with each run, add `capture: log` to {source.file}."
    steps = for_the_server(db)
    query = "select has_database_privilege(current_database(), 'create') and bool_and(pg_has_role(relowner, 'usage'))"
    origins = [Identifier(*table.origin).as_string() for table in source.tables.values()]
    if not scalar(db, f"{query} from pg_class where oid = any(%s::regclass[])", [origins]):
        steps += _texts(for_the_tables(db, source))
    if not steps:
        return f"{offered} This server and this role allow it."
    return "\n    ".join([f"{offered} First have an administrator run:", *steps])


def problems(site: Site, db: Connection, source: PostgresSource) -> Iterator[Problem]:
    if steps := for_the_server(db):
        yield Problem("error", _asking(source, steps))
    if steps := _texts(for_the_tables(db, source)):
        yield Problem(
            "warning", "\n    ".join(["The next run does this if its role may, and else needs it done:", *steps])
        )
    for table in source.tables.values():
        if not standing(db, table).can_be_followed:
            yield Problem("warning", f"The log cannot follow {table.label}: {UNFOLLOWABLE}.")
    if scalar(db, "show max_slot_wal_keep_size") == "-1":
        yield Problem("warning", UNBOUNDED)


def held_bytes(site: Site, source: PostgresSource, slot: str) -> int | None:
    """How much of its log the source keeps for that slot. None if the slot is lost."""
    query = "select (pg_current_wal_lsn() - restart_lsn)::bigint from pg_replication_slots where slot_name = %s"
    with connect(site.url_of(source.connection)) as db:
        held: int | None = scalar(db, query, [slot])
    return held


def drop_slot(db: Connection, name: str) -> None:
    db.execute("select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = %s", [name])


def remove(site: Site, warehouse: Connection, source: PostgresSource) -> None:
    """Drop the slot, and the publication too if no other installation reads it and Daybook may."""
    publication = publication_name(source.name)
    with connect(site.url_of(source.connection)) as db:
        drop_slot(db, slot_name(site, source.name))
        if not _count_slots(db, source.name) and publication_oid(db, source.name):
            _run_as_owner(site, source, [sql("drop publication {name}", name=Identifier(publication))])
    slots.forget(warehouse, source.name)


def _run_as_owner(site: Site, source: PostgresSource, statements: list[Composed]) -> bool:
    """Through the Connection `<connection>_owner` if there is one. Returns whether the role was allowed to."""
    url = site.url_of(source.connection)
    with suppress(DaybookError):
        url = site.url_of(f"{source.connection}_owner")
    with connect(url) as db:
        db.execute(sql("set lock_timeout = {timeout}", timeout=LOCK_TIMEOUT))
        try:
            for statement in statements:
                db.execute(statement)
        except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction):
            return False
        except errors.LockNotAvailable:
            raise NotYet(f"A table of {source.name} is locked, so it cannot be published for its log yet.") from None
    return True


def _texts(statements: list[Composed]) -> list[str]:
    return [f"{statement.as_string()};" for statement in statements]


def _asking(source: PostgresSource, steps: list[str]) -> str:
    return "\n    ".join([f"{source.file} has `capture: log`. Take that out, or have an administrator run:", *steps])
