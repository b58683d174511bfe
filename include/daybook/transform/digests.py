"""Checksums of the dbt project, which tell when models have to be rebuilt."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from daybook import dbt_package
from daybook.core.settings import Settings
from daybook.ledger.builds import Logic

# What any model may depend on without naming it.
SHARED = ["dbt_project.yml", "package-lock.yml", "macros/**/*", "seeds/**/*"]
MODELS = ["models/**/*", "tests/**/*"]


def logic(settings: Settings, raw_types: list[dict[str, str]]) -> Logic:
    """When the project's digest changes, every model is rebuilt."""
    shapes = [sorted(types.items()) for types in raw_types]
    macros = digest(dbt_package.MACROS, ["*.sql"])
    return Logic(
        project_digest=digest(settings.dbt_project, SHARED, macros, settings.timezone.key, shapes),
        models_digest=digest(settings.dbt_project, MODELS),
    )


def digest(folder: Path, patterns: Iterable[str], *extra: object) -> str:
    """A checksum of the folder's files that match, and of anything else given."""
    checksum = sha256(repr(extra).encode())
    matches = [path for pattern in patterns for path in folder.glob(pattern)]
    for path in sorted(filter(Path.is_file, matches)):
        checksum.update(bytes(path.relative_to(folder)) + path.read_bytes())
    return checksum.hexdigest()[:16]
