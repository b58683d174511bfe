"""What the roles `analyst` and `reader` may do. A warehouse need not have either."""

import re
from itertools import compress

from psycopg.sql import Composed, Identifier

from daybook.core.postgres import (
    Connection,
    cast,
    column_types,
    has_role,
    joined,
    names,
    scalar,
    scalars,
    sql,
    sql_file,
)
from daybook.core.sources import Table
from daybook.warehouse import raw, schemas
from daybook.warehouse.schemas import Place

SHORTEST_VALUE = 3
# A value as text, and its type.
Typed = tuple[str, str]


def grant_analytics(db: Connection) -> None:
    if has_role(db, "analyst"):
        # These copies do not have their models' grants.
        db.execute(sql("revoke all on schema {kept} from analyst", kept=Identifier(schemas.KEPT)))
    if has_role(db, "reader"):
        db.execute("grant usage on schema analytics to reader")
        db.execute("alter default privileges in schema analytics grant select on tables to reader")


def grant_raw(db: Connection, table: Table) -> None:
    """Let the analyst read the listed columns that are not personal."""
    if not has_role(db, "analyst"):
        return
    visible = [column for column in (*table.columns, *raw.BOOKKEEPING) if column not in table.personal]
    hidden = column_types(db, table.raw).keys() - visible
    privilege = sql("select ({columns})", columns=names(visible)) if hidden else sql("select")
    grant = "revoke all on {raw}, {versions} from analyst; grant {privilege} on {raw}, {versions} to analyst"
    db.execute(sql(grant, raw=table.raw, versions=table.versions, privilege=privilege))
    for schema in (table.raw_schema, table.versions_schema):
        _mask(db, Place(schema, table.name), hidden)


def _mask(db: Connection, table: Place, hidden: set[str]) -> None:
    """Keep a view with null for each hidden column, for a `select *`. Its comment says what it was made for."""
    view = Place(schemas.MASKED + table.schema, table.table)
    types = column_types(db, table.relation)
    purpose = repr((types, sorted(hidden))) if hidden else None
    if purpose == scalar(db, "select obj_description(to_regclass(%s), 'pg_class')", [view.relation.as_string()]):
        return
    schemas.drop_relation(db, view.schema, view.table, cascade=True)
    if hidden:
        columns = [
            cast(None, type_) + sql(" as {name}", name=Identifier(name)) if name in hidden else Identifier(name)
            for name, type_ in types.items()
        ]
        parts = {"schema": Identifier(view.schema), "view": view.relation, "table": table.relation}
        db.execute(sql_file(__file__, "create_masked.sql", columns=joined(columns), purpose=purpose, **parts))


def without_personal(db: Connection, tables: list[Table], message: str) -> str:
    """A message from Postgres or dbt may quote any value. This takes out those that a personal column has."""
    query = """
        select distinct {name}::text from {versions}
        where length({name}::text) >= {shortest} and strpos({message}, lower({name}::text)) > 0
    """
    values = set()
    for table in tables:
        for name in _readable_personal(db, table):
            parts = {"name": Identifier(name), "versions": table.versions, "shortest": SHORTEST_VALUE}
            values.update(scalars(db, sql(query, message=message.lower(), **parts)))
    for value in sorted(values, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "[personal]", message, flags=re.IGNORECASE)
    return message


def personal_among(db: Connection, tables: list[Table], values: list[Typed]) -> set[Typed]:
    """Those of a model's values that may have been made from a personal one. Each table is scanned once."""
    found = set()
    for table in tables:
        columns = _readable_personal(db, table)
        if not (columns and values):
            continue
        tests = (joined((_is_made_from(each, column) for column in columns), " or ") for each in values)
        answers = joined(sql("bool_or({test})", test=test) for test in tests)
        matches = scalar(db, sql("select array[{answers}] from {versions}", answers=answers, versions=table.versions))
        found |= set(compress(values, matches))
    return found


def _is_made_from(typed: Typed, column: str) -> Composed:
    """A number must equal the column's value. A text need only overlap with it."""
    value, type_ = typed
    # Changing the case takes most of a scan's time.
    has_letters = value.lower() != value.upper()
    own = sql("lower({name}::text)" if has_letters else "{name}::text", name=Identifier(column))
    is_number = type_.startswith(("numeric", "bigint", "integer", "smallint", "double", "real", "boolean"))
    overlaps = "strpos({own}, {value}) > 0 or length({own}) >= {shortest} and strpos({value}, {own}) > 0"
    return sql("{own} = {value}" if is_number else overlaps, own=own, value=value.lower(), shortest=SHORTEST_VALUE)


def share_a_value(db: Connection, tables: list[Table], relation: Identifier, column: str) -> bool:
    """Whether that column has any value of these tables' personal columns."""
    query = "select exists (select from {relation} where lower({column}::text) in ({values}))"
    parts = {"relation": relation, "column": Identifier(column)}
    return any(scalar(db, sql(query, values=values, **parts)) for values in _personal_values(db, tables))


def _personal_values(db: Connection, tables: list[Table]) -> list[Composed]:
    """A query for each personal column, in lower case."""
    return [
        sql("select lower({name}::text) from {versions}", name=Identifier(name), versions=table.versions)
        for table in tables
        for name in _readable_personal(db, table)
    ]


def _readable_personal(db: Connection, table: Table) -> list[str]:
    """In an analyst's session there are none, and none of their values can come up."""
    query = """
        select attname from pg_attribute
        where attrelid = to_regclass(%s) and attname = any(%s) and has_column_privilege(attrelid, attnum, 'select')
    """
    return scalars(db, query, [table.versions.as_string(), table.personal])


def prepare_raw(db: Connection, table: Table) -> dict[str, str]:
    """Make the raw table hold what its source's file lists, with its grants. Returns its columns' types."""
    with db.transaction():
        types = raw.ensure(db, table, table.columns)
        grant_raw(db, table)
    return types
