"""Which publications downstream has yet to hear of."""

from daybook.postgres import Connection


def unannounced(db: Connection) -> dict[str, list[int]]:
    """For each table, the publications that changed it."""
    rows = db.execute(
        "select name, array_agg(publication_id order by publication_id)"
        " from daybook.publications, unnest(tables) as name where announced_at is null group by name"
    )
    return dict(rows.fetchall())


def mark_announced(db: Connection, publication_ids: list[int]) -> None:
    db.execute("update daybook.publications set announced_at = now() where publication_id = any(%s)", [publication_ids])
