"""What readers saw at an earlier publication, against what they see now."""

from collections.abc import Iterator

from psycopg.sql import Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, published_tables
from daybook.ledger.archive import PublicationRecord
from daybook.ledger.builds import short_name
from daybook.operations.comparing import comparison
from daybook.operations.comparing.comparison import Difference, Pairing
from daybook.operations.past import history
from daybook.operations.past.history import THEN
from daybook.warehouse import definitions


def published_now(db: Connection) -> dict[str, Identifier]:
    return {short_name(*place): Identifier(*place) for place in published_tables.known(db)}


def differences(
    site: Site,
    db: Connection,
    record: PublicationRecord,
    table: str | None = None,
    role: str | None = None,
    by: str | None = None,
    is_backwards: bool = False,
) -> Iterator[Difference]:
    """Of one table, or of all. With a `role`, of those that it may read. Backwards, now is the earlier side."""
    now = published_now(db)
    then = history.tables_of(record)
    known = sorted({*now, *then})
    if table and (table := table.removeprefix("analytics.")) not in known:
        raise Refused(f"No table {table} is published, nor was one then. These are: {', '.join(known)}.")
    build = builds.last_finished_build(db)
    marts = build.marts if build else {}

    def compared(name: str, was: Identifier | None) -> Difference:
        is_now = now.get(name)
        keys = [definitions.of(db, is_now).key] if is_now else []
        model = marts.get(name)
        pairing = Pairing(keys[0] if keys else [], (model.day_column or model.window) if model else None, by)
        sides = (is_now, was) if is_backwards else (was, is_now)
        return comparison.compare(db, name, *sides, pairing)

    for name in [table] if table else known:
        if name not in then:
            is_allowed = not role or history.may_read_now(db, role, now[name])
            remark = "no longer published" if is_backwards else "new"
            yield compared(name, None) if is_allowed else Difference(name, remark=remark)
            continue
        with history.table_at(site, db, record, name) as definition:
            if table and role:
                history.require_readable(db, role, definition)
            is_allowed = not role or history.may_read(db, role, definition)
            found = compared(name, THEN) if is_allowed else comparison.withheld(name)
        yield found
