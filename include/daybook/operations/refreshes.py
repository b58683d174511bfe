"""Whether a refresh has anything to do beyond its extract."""

from daybook.core.site import Site
from daybook.ledger import builds, findings, landings, loads
from daybook.ledger.gates import Gates
from daybook.transform import project_files


def has_work(site: Site, source: str, is_by_hand: bool) -> bool:
    """Whoever asks by hand also wants to hear of a gate that is shut."""
    with site.warehouse() as db:
        build = builds.last_build(db)
        if landings.are_waiting(db, source) or not build or build.mark != loads.last_load(db):
            return True
        shutting = Gates(build.models, site.sources, findings.shutting_the_gate(db)).about(source)
    is_unfinished = not build.error and build.verdict in (None, "passed")
    files = [*project_files.find(site.settings.dbt_project, project_files.ALL)]
    files += (site.settings.home / "include" / "expectations").rglob("*.yml")
    is_edited = any(path.stat().st_mtime > build.started_at.timestamp() for path in files)
    return is_unfinished or is_edited or (is_by_hand and bool(shutting or build.error))
