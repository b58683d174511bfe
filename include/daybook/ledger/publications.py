"""Publications, and whether their Asset events have gone out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from psycopg.types.json import Jsonb

from daybook.core.postgres import Connection, pairs, record, records, scalar


@dataclass(frozen=True)
class Publication:
    """What readers saw from `published_at` on: every load up to `mark`, but for the sources that are behind."""

    publication_id: int
    mark: int
    published_at: datetime
    # The tables that downstream should hear of, and the days that are new or whose rows changed.
    tables: list[str]
    days: list[date]
    announced_at: datetime | None = None
    # For each source that was kept back or rolled back, the highest load that readers saw of it.
    behind: dict[str, int] = field(default_factory=dict)
    # For a rollback: the publication whose tables it brought back.
    restores: int | None = None
    summary: str = ""

    def mark_of(self, source: str) -> int:
        return self.behind.get(source, self.mark)


def with_schema(table: str) -> str:
    """A publication names a table's schema only if that is not `analytics`."""
    return table if "." in table else f"analytics.{table}"


def seen_mark(db: Connection, source: str) -> int:
    """The highest load of that source that readers see."""
    last = last_publication(db)
    return last.mark_of(source) if last else 0


def passed_marks(db: Connection, sources: Iterable[str], before: int | None = None) -> dict[str, int]:
    """For each source, the highest load that has passed the gate. Only a rollback makes readers see less."""
    query = """
        select source, coalesce(max(coalesce((behind ->> source)::bigint, mark)), 0)
        from unnest(%(sources)s::text[]) as source
        left join daybook.publications on coalesce(publication_id < %(before)s, true)
        group by source
    """
    return pairs(db, query, {"sources": list(sources), "before": before})


def mark_before(db: Connection, publication: Publication) -> int:
    query = "select coalesce(max(mark), 0) from daybook.publications where publication_id < %s"
    return int(scalar(db, query, [publication.publication_id]))


def last_publication(db: Connection) -> Publication | None:
    return record(db, Publication, "select * from daybook.publications order by publication_id desc limit 1")


def current_at(db: Connection, instant: datetime) -> Publication | None:
    query = "select * from daybook.publications where published_at <= %s order by publication_id desc limit 1"
    return record(db, Publication, query, [instant])


def with_id(db: Connection, publication_id: int) -> Publication | None:
    return record(db, Publication, "select * from daybook.publications where publication_id = %s", [publication_id])


def between(db: Connection, after: int, up_to: int | None) -> list[Publication]:
    query = """
        select * from daybook.publications
        where publication_id > %s and publication_id <= coalesce(%s, publication_id)
        order by publication_id
    """
    return records(db, Publication, query, [after, up_to])


def last_times(db: Connection) -> dict[str, datetime]:
    """For each table, when a publication last named it."""
    return pairs(db, "select name, max(published_at) from daybook.publications, unnest(tables) as name group by name")


def next_id(db: Connection) -> int:
    return int(scalar(db, "select coalesce(max(publication_id), 0) + 1 from daybook.publications"))


def following(db: Connection) -> Publication:
    """The next publication, were it to change nothing."""
    last = last_publication(db)
    now = scalar(db, "select clock_timestamp()")
    return Publication(next_id(db), last.mark if last else 0, now, [], [], behind=last.behind if last else {})


def add(db: Connection, publication: Publication) -> None:
    query = """
        insert into daybook.publications values (
            %(publication_id)s, %(mark)s, %(published_at)s, %(tables)s, %(days)s, %(announced_at)s,
            %(behind)s, %(restores)s, %(summary)s
        )
    """
    db.execute(query, vars(publication) | {"behind": Jsonb(publication.behind)})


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
