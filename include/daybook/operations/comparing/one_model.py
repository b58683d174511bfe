"""How an analyst's build of one model differs from production's."""

from psycopg.sql import Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.operations.comparing import comparison
from daybook.operations.comparing.comparison import Difference, Pairing
from daybook.warehouse import definitions, schemas

# Where production's table may be. A model that is not published is held against its private copy.
PRODUCTION = ("analytics", "reports", "staging")


def diff(db: Connection, model: str, by: str | None = None) -> tuple[str, Difference]:
    """Returns what it was held against, and how it differs."""
    mine = Identifier(db.info.user, model)
    if not schemas.exists(db, mine):
        raise Refused(f"Your schema has no table {model}. Build it:  dbt run --select {model}")
    schema = next((each for each in PRODUCTION if schemas.exists(db, Identifier(each, model))), None)
    theirs = Identifier(schema, model) if schema else None
    found = comparison.compare(db, model, theirs, mine, Pairing(definitions.of(db, mine).key, by=by))
    return f"{schema}.{model}" if schema else "nothing", found
