"""Who is asking for a page, and where the pages are. A page that is saved to a file has no visit."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from daybook.core.extensions import Page

PAGES = "/daybook"


@dataclass(frozen=True)
class Visitor:
    """Someone who has logged in to Airflow. By default, nobody."""

    name: str = ""
    # Their own token for Airflow's API, and the server's key for sealing forms.
    token: str = field(default="", repr=False)
    secret: str = field(default="", repr=False)
    may_trigger: Callable[[str], bool] = lambda dag_id: False


@dataclass(frozen=True)
class Visit:
    """`root` is the path that Daybook's pages are under."""

    root: str
    pages: list[Page]
    visitor: Visitor

    @property
    def airflow(self) -> str:
        return self.root.rpartition("/")[0]

    def may_trigger_any(self, dag_ids: Iterable[str]) -> bool:
        return any(map(self.visitor.may_trigger, dag_ids))

    def may_trigger_all(self, dag_ids: Iterable[str]) -> bool:
        return all(map(self.visitor.may_trigger, dag_ids))

    def run(self, dag_id: str, run_id: str) -> str:
        return f"{self.airflow}/dags/{quote(dag_id, safe='')}/runs/{quote(run_id, safe='')}"

    def runbook(self, heading: str) -> str:
        return f"{self.root}/manual/runbook#{heading}"

    def action(self, name: str, **arguments: object) -> str:
        return f"{self.root}/do/{name}?{urlencode(arguments)}"


_current: ContextVar[Visit | None] = ContextVar("visit", default=None)


def current_visit() -> Visit | None:
    return _current.get()


@contextmanager
def visiting(visit: Visit) -> Iterator[None]:
    token = _current.set(visit)
    try:
        yield
    finally:
        _current.reset(token)
