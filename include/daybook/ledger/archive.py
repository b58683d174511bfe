"""The ledger's copy in the lake: a JSON record of each publication and each decision. A restore starts from these."""

import io
import json
from dataclasses import asdict, astuple, dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from daybook.core.days import Days, ranges
from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.sources import MODELS
from daybook.core.threads import map_ahead
from daybook.lake import paths
from daybook.ledger import authority, builds, copies, decisions, kept_back, loads, publications, stateful
from daybook.ledger.decisions import Decision
from daybook.ledger.kept_back import KeptBack
from daybook.ledger.loads import LoadedBatch
from daybook.ledger.publications import Publication
from daybook.ledger.stateful import Stateful

if TYPE_CHECKING:
    from daybook.core.s3 import Store

# Format 1 has nothing from `run_days` on, and nothing of a publication from `behind` on.
FORMAT = 2
READS_AT_ONCE = 4

# An object's path, and the time of one of its batches.
BatchName = tuple[str, datetime]


@dataclass(frozen=True)
class PublicationRecord:
    """A publication, with the batches and decisions that it added to the one before, whose mark is `after_mark`."""

    publication: Publication
    after_mark: int
    batches: list[BatchName]
    decisions: list[int]
    # What models read as run_date and end_date.
    run_days: Days | None
    # For each published and each stateful table, by its folder: the publication that wrote its latest file.
    copies: dict[str, int] | None
    # And the one that wrote the whole copy from which that file goes on.
    whole_copies: dict[str, int]
    stateful: list[Stateful]
    kept_back: list[KeptBack]


def record_of(db: Connection, publication: Publication) -> PublicationRecord:
    """From the ledger, which knows the tables of the latest publication only."""
    is_latest = publication.publication_id == publications.next_id(db) - 1
    chains = copies.by_folder(db) if is_latest else {}
    batches, decided = newly_passed(db, publication)
    return PublicationRecord(
        publication,
        after_mark=publications.mark_before(db, publication),
        batches=[(each.path, each.observed_at) for each in batches],
        decisions=[each.decision_id for each in decided],
        run_days=builds.latest_days(db),
        copies={folder: copy.publication_id for folder, copy in chains.items()} or None,
        whole_copies={folder: copy.files[0] for folder, copy in chains.items()},
        stateful=stateful.known(db) if is_latest else [],
        kept_back=list(kept_back.by_model(db).values()) if is_latest else [],
    )


def newly_passed(db: Connection, publication: Publication) -> tuple[list[LoadedBatch], list[Decision]]:
    """What no earlier publication had let through."""
    made = decisions.history(db)
    before = publications.passed_marks(db, {*loads.sources(db), MODELS}, before=publication.publication_id)

    def is_new(source: str, load_id: int) -> bool:
        return before.get(source, before[MODELS]) < load_id <= publication.mark_of(source)

    batches = loads.batches_between(db, min(before.values()), publication.mark)
    return (
        [each for each in batches if is_new(each.source, each.load_id)],
        [each for each in made if is_new(each.source, each.decision_id)],
    )


def create_publication(lake: "Store", db: Connection, publication: Publication) -> None:
    fields = _publication_fields(record_of(db, publication))
    _create(lake, db, paths.publication_path(publication.publication_id), fields)


def create_decision(lake: "Store", db: Connection, decision: Decision) -> None:
    _create(lake, db, paths.decision_path(decision.decision_id), asdict(decision))


def write_publication(lake: "Store", record: PublicationRecord) -> None:
    """Over what is there. This is for erasing, and for mending."""
    _write(lake, paths.publication_path(record.publication.publication_id), _publication_fields(record))


def _publication_fields(record: PublicationRecord) -> dict[str, Any]:
    return asdict(record.publication) | {
        "after_mark": record.after_mark,
        "batches": record.batches,
        "decisions": record.decisions,
        "run_days": astuple(record.run_days) if record.run_days else None,
        "copies": record.copies,
        "whole_copies": record.whole_copies,
        "kept_back": list(map(asdict, record.kept_back)),
        "stateful": [_stateful_fields(table) for table in record.stateful],
    }


def read_publications(lake: "Store", damaged: list[str]) -> list[PublicationRecord]:
    """The path of each that cannot be read is added to `damaged`."""
    return [_publication_record(fields) for fields in _read_all(lake, paths.PUBLICATIONS, damaged)]


def read_publication(lake: "Store", publication_id: int) -> PublicationRecord | None:
    fields = _read(lake, paths.publication_path(publication_id))
    return _publication_record(fields) if fields else None


def write_decision(lake: "Store", decision: Decision) -> None:
    _write(lake, paths.decision_path(decision.decision_id), asdict(decision))


def is_sound(lake: "Store", path: str) -> bool:
    return _read(lake, path) is not None


def read_decisions(lake: "Store", damaged: list[str]) -> list[Decision]:
    return [
        Decision(**fields | {"decided_at": datetime.fromisoformat(fields["decided_at"])})
        for fields in _read_all(lake, paths.DECISIONS, damaged)
    ]


def erasures_from_receipts(lake: "Store", known: list[Decision]) -> list[Decision]:
    """Those whose own records are lost. An erasure must not lapse."""
    paths_known = {paths.receipt_path(decision.decision_id) for decision in known}
    receipts = (_read(lake, path) for path in lake.etags(paths.RECEIPTS) if path not in paths_known)
    return [
        Decision(
            **{name: receipt[name] for name in ("decision_id", "source", "table_name", "why", "who")},
            kind="erase",
            subject=",".join(map(str, receipt["key"].values())),
            items=[(None, json.dumps(receipt["key"]))],
            decided_at=datetime.fromisoformat(receipt["decided_at"]),
        )
        for receipt in receipts
        if receipt
    ]


def _publication_record(fields: dict[str, Any]) -> PublicationRecord:
    publication = Publication(
        publication_id=fields["publication_id"],
        mark=fields["mark"],
        published_at=datetime.fromisoformat(fields["published_at"]),
        tables=fields["tables"],
        days=[date.fromisoformat(day) for day in fields["days"]],
        behind=fields.get("behind", {}),
        restores=fields.get("restores"),
        summary=fields.get("summary", ""),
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
        whole_copies=fields.get("whole_copies", {}),
        stateful=[_stateful(each) for each in fields.get("stateful", [])],
        kept_back=[_kept_back(each) for each in fields.get("kept_back", [])],
    )


def _kept_back(fields: dict[str, Any]) -> KeptBack:
    return KeptBack(**fields | {"since": datetime.fromisoformat(fields["since"])})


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


def _create(lake: "Store", db: Connection, path: str, fields: dict[str, Any]) -> None:
    """What it names is on the disk before it is."""
    lake.sync()
    text = json.dumps({"format": FORMAT, "turn": authority.turn(db)} | fields, default=str)
    if not lake.replace(path, io.BytesIO(text.encode()), etag=None) and lake.read(path) != text.encode():
        raise authority.behind(lake, db)
    lake.sync()


def _read_all(lake: "Store", prefix: str, damaged: list[str]) -> list[dict[str, Any]]:
    found = sorted(lake.etags(prefix))
    read = dict(zip(found, map_ahead(lambda path: _read(lake, path), found, READS_AT_ONCE), strict=True))
    damaged += [path for path, fields in read.items() if fields is None]
    return [fields for fields in read.values() if fields]


def _read(lake: "Store", path: str) -> dict[str, Any] | None:
    try:
        fields: dict[str, Any] = json.loads(lake.read(path))
    except (ValueError, lake.client.exceptions.NoSuchKey):
        return None
    fields.pop("turn", None)
    if fields.pop("format", FORMAT) > FORMAT:
        raise Refused(f"A later Daybook wrote {lake.url}/{path}. Upgrade this one.")
    return fields
