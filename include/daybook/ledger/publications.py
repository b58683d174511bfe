"""Publications, and whether their Asset events have gone out."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from daybook.core.postgres import Connection, pairs, record, records, scalar


@dataclass(frozen=True)
class Publication:
    """What readers saw from `published_at` on: every load up to `mark`."""

    publication_id: int
    mark: int
    published_at: datetime
    # The tables that downstream should hear of, and the days that are new or whose rows changed.
    tables: list[str]
    days: list[date]
    announced_at: datetime | None = None


def with_schema(table: str) -> str:
    """A publication names a table's schema only if that is not `analytics`."""
    return table if "." in table else f"analytics.{table}"


def published_mark(db: Connection) -> int:
    """The highest load that readers see."""
    return int(scalar(db, "select coalesce(max(mark), 0) from daybook.publications"))


def mark_before(db: Connection, publication: Publication) -> int:
    query = "select coalesce(max(mark), 0) from daybook.publications where publication_id < %s"
    return int(scalar(db, query, [publication.publication_id]))


def last_publication(db: Connection) -> Publication | None:
    return record(db, Publication, "select * from daybook.publications order by publication_id desc limit 1")


def between(db: Connection, after: int, up_to: int | None) -> list[Publication]:
    query = """
        select * from daybook.publications
        where publication_id > %s and publication_id <= coalesce(%s, publication_id)
        order by publication_id
    """
    return records(db, Publication, query, [after, up_to])


def next_id(db: Connection) -> int:
    return int(scalar(db, "select coalesce(max(publication_id), 0) + 1 from daybook.publications"))


def add_next(db: Connection, mark: int, tables: list[str], days: list[date]) -> Publication:
    query = """
        insert into daybook.publications (publication_id, mark, tables, days)
        values (%s, %s, %s, %s)
        returning *
    """
    [publication] = records(db, Publication, query, [next_id(db), mark, tables, days])
    return publication


def put_back(db: Connection, publication: Publication) -> None:
    query = """
        insert into daybook.publications
        values (%(publication_id)s, %(mark)s, %(published_at)s, %(tables)s, %(days)s, %(announced_at)s)
    """
    db.execute(query, vars(publication))


def unannounced(db: Connection, older_than: timedelta) -> dict[str, list[int]]:
    """For each table, the publications that changed it and that no Asset event has told of."""
    query = """
        select name, array_agg(publication_id order by publication_id)
        from daybook.publications, unnest(tables) as name
        where announced_at is null and published_at <= now() - %s
        group by name
    """
    return pairs(db, query, [older_than])


def mark_announced(db: Connection, publication_ids: list[int]) -> None:
    db.execute("update daybook.publications set announced_at = now() where publication_id = any(%s)", [publication_ids])
