"""How far each follower of publications has got: an event route, or a task that asks what has changed."""

from daybook.core.postgres import Connection, record, scalar, sql_file
from daybook.ledger.publications import Publication


def position(db: Connection, route: str) -> int:
    """The last publication that it has had. 0 if it is new."""
    return int(scalar(db, "select publication_id from daybook.deliveries where route = %s", [route]) or 0)


def advance(db: Connection, route: str, publication_id: int) -> None:
    query = """
        insert into daybook.deliveries as delivery values (%s, %s)
        on conflict (route) do update set publication_id = greatest(delivery.publication_id, excluded.publication_id)
    """
    db.execute(query, [route, publication_id])


def start_at_latest(db: Connection, route: str) -> None:
    """If the route is new, owe it only the latest publication, not the whole of history."""
    query = """
        insert into daybook.deliveries
        select %s, coalesce(max(publication_id), 1) - 1 from daybook.publications
        on conflict do nothing
    """
    db.execute(query, [route])


def claim_next(db: Connection, route: str) -> Publication | None:
    """The oldest publication that a route is owed. Nobody else gets it until this transaction ends."""
    return record(db, Publication, sql_file(__file__, "next_delivery.sql", route=route))


def task_route(dag_id: str, task: str) -> str:
    """A space keeps it apart from any Connection's id."""
    return f"{dag_id} {task}"
