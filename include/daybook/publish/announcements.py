"""Which publications downstream has yet to hear of."""

from datetime import timedelta

from daybook.postgres import Connection


def unannounced(db: Connection, older_than: timedelta) -> dict[str, list[int]]:
    """For each table, the publications that changed it."""
    rows = db.execute(
        "select name, array_agg(publication_id order by publication_id)"
        " from daybook.publications, unnest(tables) as name where announced_at is null"
        " and published_at <= now() - %s group by name",
        [older_than],
    )
    return dict(rows.fetchall())


def mark_announced(db: Connection, publication_ids: list[int]) -> None:
    db.execute("update daybook.publications set announced_at = now() where publication_id = any(%s)", [publication_ids])
