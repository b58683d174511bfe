"""What the checks are given to look at."""

from dataclasses import dataclass

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger.builds import Build
from daybook.ledger.loads import LoadedBatch


@dataclass(frozen=True)
class Candidate:
    """A build, with the batches in it that have not passed the gate: those above their source's mark in `passed`."""

    site: Site
    db: Connection
    build: Build
    passed: dict[str, int]
    batches: list[LoadedBatch]

    @property
    def mark(self) -> int:
        return self.build.mark
