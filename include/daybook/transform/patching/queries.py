"""A model's SQL as sqlglot's tree."""

import sqlglot
from psycopg.sql import Identifier
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope

from daybook.transform.quarantines import unfiltered

# A table's schema, which may be empty, and its name.
Name = tuple[str, str]
# A gap in the parser or the proof may cost a rebuild, but must not stop a run.
NOT_FOLLOWED = (SqlglotError, LookupError, ValueError, RecursionError)


def parse(text: str) -> exp.Expr:
    query = normalize_identifiers(sqlglot.parse_one(unfiltered(text), dialect="postgres"), dialect="postgres")
    for table in query.find_all(exp.Table):
        table.set("catalog", None)
    return query


def expressions(text: str) -> list[exp.Expr]:
    """Those of a list with commas."""
    return list(parse(f"select {text}").expressions)


def tables(query: exp.Expr) -> set[Name]:
    """The tables and views that a query reads. Its CTEs and functions are not among them."""
    found = {(table.db, table.name) for table in query.find_all(exp.Table) if table.db and table.name}
    for scope in traverse_scope(query):
        for source in scope.sources.values():
            if isinstance(source, exp.Table) and source.name:
                found.add((source.db, source.name))
    return found


def qualified(query: exp.Expr, columns: dict[Name, list[str]]) -> exp.Expr:
    """With each star, `using` and position spelled out, and each column under its table's alias."""
    catalog: dict[str, dict[str, dict[str, str]]] = {}
    for (schema, table), names in columns.items():
        catalog.setdefault(_quoted(schema), {})[_quoted(table)] = {_quoted(name): "unknown" for name in names}
    return qualify(query, dialect="postgres", schema=dict(catalog), validate_qualify_columns=False, identify=False)


def _quoted(name: str) -> str:
    return Identifier(name).as_string()
