"""What the checks are given to look at."""

from dataclasses import dataclass

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger.builds import Model
from daybook.ledger.loads import LoadedBatch


@dataclass(frozen=True)
class Candidate:
    """The loads above `published_mark`, up to `mark`, with their batches and the models built from them."""

    site: Site
    db: Connection
    published_mark: int
    mark: int
    batches: list[LoadedBatch]
    models: dict[str, Model]
