"""Checks, before the first run, what would otherwise go wrong in silence."""

import io
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from secrets import randbelow, token_hex

import psycopg
from botocore.exceptions import BotoCoreError, ClientError

from daybook.audit import subjects
from daybook.core.contracts import require_no_stray_contract
from daybook.core.errors import DaybookError, Refused
from daybook.core.postgres import scalar
from daybook.core.problems import POOLER, Problem, postgres_problems
from daybook.core.s3 import TO_DELETE_OLD_VERSIONS, Store
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.extract.kinds import extractor_of
from daybook.ledger import authority, locks
from daybook.operations import lake_check

WRONG_ETAG = f'"{"0" * 32}"'


def examine(site: Site) -> Iterator[tuple[str, list[Problem]]]:
    """Each part that can be checked, with its problems."""
    checks: dict[str, Callable[[], Iterable[Problem] | None]] = {
        "project": partial(_project, site),
        "warehouse": partial(_warehouse, site),
        "lake": partial(_store, site, site.settings.lake_url),
        "reports": partial(_store, site, site.settings.reports_url),
    }
    for source in site.sources.values():
        checks[f"source {source.name}"] = partial(_source, site, source)
    checks["lake against the ledger"] = partial(_against_ledger, site)
    for name, check in checks.items():
        try:
            if (problems := check()) is not None:
                yield name, list(problems)
        except (psycopg.Error, BotoCoreError, ClientError, DaybookError) as error:
            is_pooler = "startup parameter" in str(error)
            yield name, [Problem("error", POOLER if is_pooler else f"{str(error).strip()}\nCheck its Connection.")]


def _project(site: Site) -> Iterator[Problem]:
    try:
        require_no_stray_contract(site.settings)
        subjects.require_sound_files(site)
    except Refused as error:
        yield Problem("error", str(error))


def _warehouse(site: Site) -> Iterator[Problem]:
    with site.warehouse() as db, site.warehouse() as other:
        yield from postgres_problems(db)
        lock = randbelow(2**62)
        first_has_it = scalar(db, "select pg_try_advisory_lock(%s)", [lock])
        second_has_it = scalar(other, "select pg_try_advisory_lock(%s)", [lock])
        if second_has_it or not first_has_it:
            yield Problem("error", "Two connections took the same advisory lock. Connect to Postgres directly.")
        for privilege in ("create", "temporary"):
            if not scalar(db, "select has_database_privilege(current_database(), %s)", [privilege]):
                yield Problem("error", f"Run:  grant {privilege} on database {db.info.dbname} to {db.info.user}")
        if scalar(db, "select pg_is_in_recovery()"):
            yield Problem("error", "It is a replica. Point the Connection at the primary.")


def _store(site: Site, url: str) -> Iterator[Problem]:
    store = site.store(url)
    path = f"_doctor/{token_hex(8)}"
    if refused := list(_refused_actions(store, path)):
        yield from refused
    if any(problem.severity == "error" for problem in refused):
        return
    try:
        is_created = store.replace(path, io.BytesIO(b"x"), etag=None)
        is_created_again = store.replace(path, io.BytesIO(b"x"), etag=None)
        is_overwritten = store.replace(path, io.BytesIO(b"y"), WRONG_ETAG)
        if not is_created or is_created_again or is_overwritten:
            cause = "It ignores conditional writes, so runs side by side could lose rows."
            yield Problem("error", f"{cause} Use an S3 that honours them.")
        elif path not in store.etags(path) or store.read(path) != b"x":
            cause = "It does not list or return what was just written."
            yield Problem("error", f"{cause} Use an S3 with strong consistency.")
    finally:
        store.delete(path)


def _refused_actions(store: Store, path: str) -> Iterator[Problem]:
    """Try each IAM action that Daybook uses."""
    needed: dict[str, Callable[[], object]] = {
        "s3:PutObject": partial(store.write, path, b"x"),
        "s3:GetObject": partial(store.read, path),
        "s3:ListBucket": partial(store.etags, path),
        "s3:DeleteObject": partial(store.delete, path),
    }
    for action, attempt in needed.items():
        if code := _refusal(attempt):
            yield Problem("error", f"S3 answered {code} to {action} on {store.url}. Check the keys, and allow it.")
            return
    if code := _refusal(partial(store.delete_old_versions, path)):
        yield Problem(
            "warning",
            f"S3 answered {code} when old versions were to be deleted, so an erasure would leave them. Allow"
            f" {TO_DELETE_OLD_VERSIONS}. Under Object Lock they stay until their lock ends.",
        )


def _refusal(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except ClientError as error:
        if error.operation_name == "AssumeRole":
            raise
        return str(error.response["Error"]["Code"])
    return None


def _against_ledger(site: Site) -> Iterator[Problem]:
    with site.warehouse() as db:
        if authority.unknown_records(site.lake, db) and not locks.holder(db):
            yield Problem("error", str(authority.behind(site.lake, db)))
            return
        for source in site.sources.values():
            losses = lake_check.find(site.lake, db, source, datetime.now(UTC))
            if losses.paths:
                yield Problem("error", f"It has lost {losses}. Mend it:  daybook reconcile --source {source.name}")


def _source(site: Site, source: Source) -> Iterable[Problem] | None:
    return extractor_of(site, source).examine()
