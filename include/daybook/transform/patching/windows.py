"""A windowed model has no marks. These are the ways in which it could have been given one, for the proof to try."""

from collections.abc import Iterator

import psycopg
from psycopg.sql import SQL, Identifier

from daybook.core.postgres import Connection, column_types, sql
from daybook.transform.manifest_internals import Project
from daybook.transform.patching import queries
from daybook.transform.patching.marks import Read


def possible_reads(
    db: Connection, project: Project, select: str, day_type: str, timezone: str
) -> Iterator[tuple[str, Read]]:
    """Each input, by each of its expressions that has the type of the model's day column. It comes with the SQL."""
    select = _through_views(db, project.view_texts(), select)
    for schema, table in sorted(queries.tables(queries.parse(select))):
        types = column_types(db, Identifier(schema, table)) if schema else {}
        for name, type_ in types.items():
            forms = ["{column}"] if type_ == day_type else []
            if day_type == "date" and type_.startswith("timestamp"):
                forms = ["{column}::date", "date({column})", "({column} at time zone {zone})::date"]
            for form in forms:
                yield select, Read(schema, table, sql(form, column=Identifier(name), zone=timezone).as_string())


def _through_views(db: Connection, views: dict[str, str], select: str) -> str:
    """A view has no change log, so its SQL takes its place. That fails where a column is qualified by its name."""
    inlined = _inline(views, select)
    try:
        with db.transaction():
            db.execute(sql("explain {select}", select=SQL(inlined)))
    except psycopg.Error:
        return select
    return inlined


def _inline(views: dict[str, str], select: str) -> str:
    steps = []
    for number, (relation, text) in enumerate(views.items()):
        if relation in select:
            select = select.replace(relation, f"_view_{number}")
            steps.append(f"_view_{number} as (\n{_inline(views, text)}\n)")
    return f"with {', '.join(steps)} select * from (\n{select}\n) as model" if steps else select
