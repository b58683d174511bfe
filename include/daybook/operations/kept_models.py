"""Notes which models the gates keep back, for `daybook status` and for the day on which they catch up."""

from daybook.core.postgres import Connection, scalar
from daybook.core.site import Site
from daybook.ledger import kept_back, publications
from daybook.ledger.gates import Gates


def note(site: Site, db: Connection, gates: Gates) -> None:
    now = scalar(db, "select now()")
    marks = publications.passed_marks(db, site.sources)
    kept = []
    for name, why in gates.kept_back.items():
        model = gates.models[name]
        causes = list(dict.fromkeys(finding.cause for finding in why))
        kept.append(kept_back.KeptBack(name, model.short_name if model.is_mart else None, now, marks, causes))
    kept_back.update(db, kept)
