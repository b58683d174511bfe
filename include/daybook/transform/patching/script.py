"""Writes the SQL that patches a model: find the touched keys, recompute them, and replace what it held for them."""

from psycopg.sql import SQL, Composable, Identifier

from daybook.core.postgres import Connection, cast, column_types, joined, names, sql, sql_file
from daybook.core.sources import Table
from daybook.ledger import plans
from daybook.ledger.builds import Model
from daybook.transform.patching.marks import Marked, Read
from daybook.transform.patching.stamps import Stamps
from daybook.warehouse import raw, schemas


def write(
    db: Connection,
    model: Model,
    marked: Marked,
    width: int,
    raw_tables: dict[str, Table],
    stamps: Stamps,
    logs: set[str],
) -> str:
    """`logs` are the models whose change logs its `touch` blocks read."""
    key = names(model.key[:width])
    changed = [_changed_keys(read, raw_tables) for read in marked.views.values()]
    changed += [_newly_complete(read) for read in marked.views.values() if read.complete_in]
    guessed = [_on_new_changes(db, query, logs) for query in marked.touches]
    parts = {"model": model.relation, "key": key}
    steps = [
        sql_file(__file__, "find_keys.sql", changed=joined(changed, " union "), **parts),
        *([sql_file(__file__, "guess_keys.sql", guessed=joined(guessed, " union "))] if guessed else []),
        SQL("reset enable_seqscan; analyze _touched"),
        *(_view(name, read) for name, read in marked.views.items()),
        sql_file(__file__, "recompute.sql", columns=_values(db, model, stamps), select=SQL(marked.select), **parts),
        *([sql_file(__file__, "drop_wrong_guesses.sql", **parts)] if guessed else []),
        _replace_rows(model, key),
    ]
    return joined(steps, ";\n").as_string(db)


def compare_days(db: Connection, model: Model, select: str, stamps: Stamps) -> str:
    """For a windowed model whose changed days cannot be known beforehand."""
    key = names(model.key)
    finding = sql_file(
        __file__,
        "compare_days.sql",
        model=model.relation,
        key=key,
        columns=_values(db, model, stamps),
        compared=names(column for column in column_types(db, model.relation) if column not in stamps),
        select=SQL(select),
    )
    return joined([finding, _replace_rows(model, key)], ";\n").as_string(db)


def _values(db: Connection, model: Model, stamps: Stamps) -> Composable:
    types = column_types(db, model.relation)
    own = {name: cast(SQL(f"({value})"), types[name]) for name, value in stamps.items() if value}
    return joined(own.get(name, Identifier(name)) for name in types)


def _replace_rows(model: Model, key: Composable) -> Composable:
    log = schemas.change_log(model.name)
    record_patch = plans.record_patch(model.name, log)
    return sql_file(__file__, "replace_rows.sql", model=model.relation, key=key, log=log, record_patch=record_patch)


def _changed_keys(read: Read, raw_tables: dict[str, Table]) -> Composable:
    if read.name in raw_tables:
        rows = sql("({versions})", versions=raw.changed_since(raw_tables[read.name], plans.setting("since_mark")))
        return sql("select {key} from {rows} as changed", key=SQL(read.key), rows=rows)
    return sql("select {key} from {log} as changed", key=SQL(read.key), log=_new_changes(read.name, SQL("*")))


def _new_changes(model: str, columns: Composable) -> Composable:
    """The part of that model's change log which the patched one has not read."""
    parts = {"log": schemas.change_log(model), "tick": Identifier(plans.TICK), "since": plans.setting("since_tick")}
    return sql("(select {columns} from {log} where {tick} > {since})", columns=columns, **parts)


def _on_new_changes(db: Connection, query: str, logs: set[str]) -> Composable:
    steps = []
    for model in sorted(logs):
        name = Identifier(schemas.table_for(model))
        columns = names(column for column in column_types(db, schemas.change_log(model)) if column != plans.TICK)
        steps.append(sql("{name} as {rows}", name=name, rows=_new_changes(model, columns)))
        query = query.replace(f"{schemas.CHANGES}.{name.as_string()}", name.as_string())
    opening = sql("with {steps}", steps=joined(steps)) if steps else SQL("")
    return sql("({opening} select * from ({query}\n) as guess)", opening=opening, query=SQL(query))


def _newly_complete(read: Read) -> Composable:
    parts = {"input": read.relation, "key": SQL(read.key), "source": read.complete_in}
    return sql("({days})", days=sql_file(__file__, "newly_complete.sql", since=plans.setting("since_mark"), **parts))


def _view(name: str, read: Read) -> Composable:
    rows: Composable = read.relation
    if read.complete_in:
        complete = "(select * from {rows} where {day} <@ (select daybook.complete_days({source}))) as complete"
        rows = sql(complete, rows=rows, day=SQL(read.key), source=read.complete_in)
    return sql_file(__file__, "touched_rows.sql", view=Identifier(name), input=rows, key=SQL(read.key))
