"""What people have decided. Each decision counts as a load, and takes that load's number."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from psycopg.sql import Composable, Identifier
from psycopg.sql import Literal as Quoted

from daybook.core.postgres import Connection, joined, pairs, record, records, scalar, scalars, sql
from daybook.core.sources import Table
from daybook.ledger import builds, loads

Kind = Literal["accept", "quarantine", "approve", "revoke", "erase", "rollback"]
# A check (none for a quarantine or an erasure), and what the decision covers, as JSON.
Item = tuple[str | None, str]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A decision that has yet to be made. `subject` says in words what `items` cover."""

    kind: Kind
    source: str
    table_name: str
    subject: str
    items: list[Item] = field(default_factory=list)
    revokes: int | None = None


@dataclass(frozen=True, kw_only=True)
class Decision(Proposal):
    """A proposal that someone has made so."""

    decision_id: int
    why: str
    who: str
    decided_at: datetime


def make(db: Connection, proposal: Proposal, why: str, who: str) -> Decision:
    decided_at = scalar(db, "select now()")
    decision = Decision(**vars(proposal), decision_id=loads.next_load(db), why=why, who=who, decided_at=decided_at)
    add(db, decision)
    return decision


def add(db: Connection, decision: Decision) -> None:
    query = """
        insert into daybook.decisions values (
            %(decision_id)s, %(kind)s, %(source)s, %(table_name)s, %(subject)s, %(revokes)s,
            %(why)s, %(who)s, %(decided_at)s
        )
    """
    loads.add_load(db, decision.decision_id)
    db.execute(query, vars(decision))
    with db.cursor().copy("copy daybook.decided from stdin") as copy:
        for check, item in decision.items:
            copy.write_row((decision.decision_id, check, item))
    builds.withdraw_verdict(db)


def history(db: Connection) -> list[Decision]:
    """Every decision, oldest first, without its items."""
    return records(db, Decision, "select * from daybook.decisions order by decision_id")


def were_made_since(db: Connection, mark: int) -> bool:
    return bool(scalar(db, "select exists (select from daybook.decisions where decision_id > %s)", [mark]))


def with_items(db: Connection, decision_id: int) -> Decision:
    [decision] = records(db, Decision, "select * from daybook.decisions where decision_id = %s", [decision_id])
    items = db.execute("select check_name, item::text from daybook.decided where decision_id = %s", [decision_id])
    return replace(decision, items=[(check, item) for check, item in items])


def revocations(db: Connection) -> dict[int, int]:
    """For each decision that was taken back, the one that took it back."""
    return pairs(db, "select revokes, decision_id from daybook.decisions where revokes is not null")


def in_force(db: Connection, decision_id: int) -> Decision | None:
    """That decision, without its items, if it covers anything and has not been taken back."""
    query = """
        select * from daybook.decisions
        where decision_id = %s and decision_id in (select decision_id from daybook.in_force)
    """
    return record(db, Decision, query, [decision_id])


def rollbacks(db: Connection) -> dict[int, Decision]:
    """Each by the publication that it made."""
    query = "select (item ->> 'rollback')::bigint, decision_id from daybook.in_force where kind = 'rollback'"
    return {publication_id: with_items(db, each) for publication_id, each in pairs(db, query).items()}


def unapproved_rollback(db: Connection) -> Decision | None:
    """Only the latest counts."""
    made = rollbacks(db)
    latest = made[max(made)] if made else None
    query = "select true from daybook.in_force where kind = 'approve' and item = %s::jsonb"
    return None if not latest or scalar(db, query, [latest.items[0][1]]) else latest


def let_through(db: Connection, table: Table, check: str) -> list[str]:
    """The items, as JSON, that people have accepted or approved for one check."""
    query = "select {item} from daybook.in_force where (source, table_name, check_name) = ({named})"
    named = joined(map(Quoted, (table.source, table.name, check)))
    return scalars(db, sql(query, item=_listed_part(table), named=named))


def has_accepted_key(table: Table, check: str, alias: str) -> Composable:
    """A test of the row with that alias. An analyst may run it, as it reads only the digests of keys."""
    test = (
        "md5(jsonb_build_object({key})::text) in (select key_digest from daybook.accepted_keys"
        " where (source, table_name, check_name) = ({source}, {table}, {check}))"
    )
    key = joined(sql("{name}::text, {column}", name=name, column=Identifier(alias, name)) for name in table.key)
    return sql(test, key=key, source=table.source, table=table.name, check=check)


def _listed_part(table: Table) -> Composable:
    """A row's content as JSON, less the columns that are no longer read. Other items are left as they are."""
    query = """
        case when jsonb_typeof(item) = 'object' and item ?& {key}::text[]
        then item - array(select jsonb_object_keys(item) except select unnest({columns}::text[]))
        else item end::text
    """
    return sql(query, key=table.key, columns=list(table.columns))


def quarantines(db: Connection, table: Table) -> dict[str, bool]:
    """The content of each row that was ever put in quarantine, and whether it still is."""
    query = """
        select {item}, bool_or(later.decision_id is null)
        from daybook.decided
        join daybook.decisions as decision using (decision_id)
        left join daybook.decisions as later on later.revokes = decision.decision_id
        where decision.kind = 'quarantine' and (decision.source, decision.table_name) = ({source}, {table})
        group by 1
    """
    return pairs(db, sql(query, item=_listed_part(table), source=table.source, table=table.name))


def erased_keys(db: Connection, source: str) -> dict[str, list[str]]:
    """For each table, the keys (as JSON) whose personal columns are erased."""
    query = """
        select table_name, array_agg(distinct item::text) from daybook.in_force
        where kind = 'erase' and source = %s
        group by table_name
    """
    return pairs(db, query, [source])
