"""The ledger's copy in the lake: a JSON record of each publication and each decision. A restore starts from these."""

import json
from dataclasses import asdict, astuple, dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from daybook.core.days import Days, ranges
from daybook.core.errors import Blocked, Refused
from daybook.core.postgres import Connection
from daybook.core.threads import map_ahead
from daybook.lake import paths
from daybook.ledger import loads
from daybook.ledger.decisions import Decision, Item
from daybook.ledger.publications import Publication
from daybook.ledger.stateful import Stateful

if TYPE_CHECKING:
    from daybook.core.s3 import Store

# Format 1 has no `run_days`, no `copies` and no `stateful`.
FORMAT = 2
READS_AT_ONCE = 4


@dataclass(frozen=True)
class PublicationRecord:
    """A publication, with the batches and decisions that it added to the one before, whose mark is `after_mark`."""

    publication: Publication
    after_mark: int
    batches: list[tuple[str, datetime]]
    decisions: list[int]
    # What models read as run_date and end_date.
    run_days: Days | None
    # For each published and each stateful table, by its folder: the publication that wrote its latest file.
    copies: dict[str, int] | None
    stateful: list[Stateful]


def is_warehouse_lost(lake: "Store", db: Connection) -> bool:
    """Whether the warehouse is empty although its lake has been published from."""
    return not loads.last_load(db) and bool(lake.etags(paths.PUBLICATIONS))


def write_publication(lake: "Store", record: PublicationRecord) -> None:
    fields = asdict(record.publication) | {
        "after_mark": record.after_mark,
        "batches": record.batches,
        "decisions": record.decisions,
        "run_days": astuple(record.run_days) if record.run_days else None,
        "copies": record.copies,
        "stateful": [_stateful_fields(table) for table in record.stateful],
    }
    _write(lake, paths.publication_path(record.publication.publication_id), fields)


def read_publications(lake: "Store") -> list[PublicationRecord]:
    return [_publication_record(fields) for fields in _read_all(lake, paths.PUBLICATIONS)]


def write_decision(lake: "Store", decision: Decision) -> None:
    _write(lake, paths.decision_path(decision.decision_id), asdict(decision))


def rewrite_items(lake: "Store", decision_id: int, items: list[Item]) -> None:
    path = paths.decision_path(decision_id)
    _write(lake, path, _read(lake, path) | {"items": items})


def read_decisions(lake: "Store") -> list[Decision]:
    return [
        Decision(**fields | {"decided_at": datetime.fromisoformat(fields["decided_at"])})
        for fields in _read_all(lake, paths.DECISIONS)
    ]


def _publication_record(fields: dict[str, Any]) -> PublicationRecord:
    publication = Publication(
        publication_id=fields["publication_id"],
        mark=fields["mark"],
        published_at=datetime.fromisoformat(fields["published_at"]),
        tables=fields["tables"],
        days=[date.fromisoformat(day) for day in fields["days"]],
    )
    batches = [(path, datetime.fromisoformat(observed_at)) for path, observed_at in fields["batches"]]
    run_days = fields.get("run_days")
    return PublicationRecord(
        publication,
        after_mark=fields["after_mark"],
        batches=batches,
        decisions=fields["decisions"],
        run_days=_days(run_days) if run_days else None,
        copies=fields.get("copies"),
        stateful=[_stateful(each) for each in fields.get("stateful", [])],
    )


def _stateful_fields(table: Stateful) -> dict[str, Any]:
    """As it was published, with its days as ranges."""
    fields = {"schema": table.schema, "table": table.table, "inputs": table.inputs, "logic": table.logic}
    return fields | {"days": list(map(astuple, ranges(table.days))), "asked": list(map(astuple, ranges(table.asked)))}


def _stateful(fields: dict[str, Any]) -> Stateful:
    spread = {name: [day for each in fields[name] for day in _days(each)] for name in ("days", "asked")}
    return Stateful(**fields | spread)


def _days(ends: list[str]) -> Days:
    return Days(*map(date.fromisoformat, ends))


def _write(lake: "Store", path: str, fields: dict[str, Any]) -> None:
    lake.write_json(path, {"format": FORMAT} | fields)


def _read_all(lake: "Store", prefix: str) -> list[dict[str, Any]]:
    return list(map_ahead(lambda path: _read(lake, path), sorted(lake.etags(prefix)), READS_AT_ONCE))


def _read(lake: "Store", path: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(lake.read(path))
    except ValueError:
        raise Blocked(
            f"{lake.url}/{path} is damaged. Nothing was changed. Put back an earlier version of it."
        ) from None
    if fields.pop("format") > FORMAT:
        raise Refused(f"A later Daybook wrote {lake.url}/{path}. Upgrade this one.")
    return fields
