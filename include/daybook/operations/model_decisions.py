"""Finds a model, and its rows, from what a person has typed."""

import json

from psycopg.sql import Composable, Identifier

from daybook.core.errors import Refused
from daybook.core.keys import key_text, parse_key
from daybook.core.postgres import Connection, column_types, joined, scalar, sql
from daybook.core.site import Site
from daybook.core.sources import MODELS
from daybook.ledger import builds, model_rows
from daybook.ledger.findings import Finding
from daybook.ledger.model_rows import BY_DIGEST, DIGEST_LENGTH, Naming
from daybook.warehouse import kept

AT_SOURCE = "Quarantine the source's row instead"


def find_model(site: Site, db: Connection, name: str) -> Naming:
    build = builds.last_finished_build(db)
    model = build.by_table.get(name) if build else None
    if not (model and column_types(db, model.relation)):
        tables = ", ".join(table.label for table in site.tables)
        raise Refused(f"{name!r} is neither a model that has been built nor a source's table. Those are: {tables}.")
    return model_rows.naming_of(site, db, model)


def rows_to_keep_out(db: Connection, naming: Naming, keys: list[str], failing: list[Finding]) -> list[str]:
    """A key need not be unique. Of its rows, those that fail a check are meant, if any do."""
    model = naming.model
    if not model.can_be_filtered:
        raise Refused(f"{model.table} is a seed or a snapshot, so no row can be kept out of it. {AT_SOURCE}.")
    rows = sql("select * from {model} as own where {has_key}", model=model.relation, has_key=_has_key(naming, keys))
    found = [row for row in model_rows.name_rows(db, naming, rows) if key_text(naming, row.key) in keys]
    if missing := set(keys) - {key_text(naming, row.key) for row in found}:
        raise Refused(f"{model.table} has no row with {','.join(naming.key)} {min(missing)}. Check the key.")

    named = [json.loads(item) for finding in failing if finding.source == MODELS for item in finding.items]
    digests = {item["digest"] for item in named}
    failing_keys = {row.key for row in found if json.loads(row.content)["digest"] in digests}
    contents = [
        row.content for row in found if row.key not in failing_keys or json.loads(row.content)["digest"] in digests
    ]
    _require_unpublished(db, naming, contents)
    return contents


def _has_key(naming: Naming, keys: list[str]) -> Composable:
    if naming.key == [BY_DIGEST]:
        test = "(select left({digest}, {length}) from to_jsonb(own.*) as _row) = any({keys})"
        return sql(test, digest=model_rows.digest(naming.columns), length=DIGEST_LENGTH, keys=keys)
    # Each is spelled as in JSON, as a message spells it.
    typed = [parse_key(naming, key) for key in keys]
    test = "coalesce(to_jsonb({column}) #>> array[]::text[], 'null') = any({values})"
    tests = (sql(test, column=Identifier(name), values=[key[name] for key in typed]) for name in naming.key)
    return joined(tests, " and ")


def _require_unpublished(db: Connection, naming: Naming, contents: list[str]) -> None:
    """A stateful model's filter sees only the rows that are being added."""
    table = kept.relation(naming.model)
    if naming.model.kind != "stateful" or not set(naming.columns) <= column_types(db, table).keys():
        return
    is_named = model_rows.is_named(list(map(json.loads, contents)), "own")
    if scalar(db, sql("select exists (select from {table} as own where {is_named})", table=table, is_named=is_named)):
        raise Refused(
            f"{naming.name} is stateful, and has published that row. {AT_SOURCE}, then start the model afresh:"
            f"  daybook run DAY --rebuild {naming.name}"
        )
