"""Carries a model's `grants`, `indexes` and `persist_docs` over to its published table."""

from hashlib import md5

from psycopg.sql import SQL, Composable, Identifier

from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, has_role, scalar, sql
from daybook.ledger.builds import Model
from daybook.publish.locking import exclusively
from daybook.warehouse import definitions, indexes

# An index that someone else has put on a published table has another name, and stays.
OUR_INDEX = "daybook_"


def apply(db: Connection, model: Model) -> None:
    if scalar(db, "select relrowsecurity from pg_class where oid = %s::regclass", [model.relation.as_string()]):
        raise Blocked(
            f"{model.table} has row security, which its published table would not have.\n"
            "Publish a model for each audience, each with its own `grants`."
        )
    _grant(db, model)
    _index(db, model)
    _describe(db, model)


def grant_by_default(db: Connection, model: Model) -> None:
    """For a new table. Analysts may read whatever the pipeline makes."""
    if has_role(db, "reader"):
        _let_read(db, model, "reader")


def _grant(db: Connection, model: Model) -> None:
    """As in dbt, a model with `grants` is read by those roles alone, and one without keeps the grants that it has."""
    if model.readers is None:
        # Older projects grant in a hook, which has run on the private table.
        for role in set(definitions.of(db, model.relation).readers) - {"analyst"}:
            _let_read(db, model, role)
        return
    present = set(definitions.of(db, model.published).readers)
    for role in present - set(model.readers):
        db.execute(sql("revoke all on {table} from {role}", table=model.published, role=_role(role)))
    for role in set(model.readers) - present:
        _let_read(db, model, role)


def _let_read(db: Connection, model: Model, role: str) -> None:
    statement = "grant usage on schema {schema} to {role}; grant select on {table} to {role}"
    db.execute(sql(statement, schema=Identifier(model.published_in), table=model.published, role=_role(role)))


def _role(name: str) -> Composable:
    return SQL("public") if name == "public" else Identifier(name)


def _index(db: Connection, model: Model) -> None:
    wanted = {}
    for index in indexes.of(db, model.relation, with_primary_key=not model.key).items():
        checksum = md5(repr((model.table, index)).encode(), usedforsecurity=False)
        wanted[OUR_INDEX + checksum.hexdigest()] = index
    present = {name for name in indexes.names(db, model.published) if name.startswith(OUR_INDEX)}
    for name in wanted.keys() - present:
        indexes.create(db, model.published, *wanted[name], name=name)
    for name in present - wanted.keys():
        with exclusively(db, model.published_name):
            db.execute(sql("drop index {index}", index=Identifier(model.published_in, name)))


def _describe(db: Connection, model: Model) -> None:
    """Only what the model describes is written, so that a comment made by hand stays."""
    definitions.describe(db, model.published, definitions.of(db, model.relation))
