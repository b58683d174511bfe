"""Checksums of the dbt project, which tell when models have to be rebuilt."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from daybook.core.settings import Settings
from daybook.ledger.builds import Logic

# What any model may depend on without naming it.
SHARED = ["dbt_project.yml", "package-lock.yml", "macros/**/*", "seeds/**/*", "*/**/*.csv"]
MODELS = ["models/**/*", "snapshots/**/*", "tests/**/*"]
# Daybook's own part in how a model is patched.
ENGINE = ["dbt_package/macros/*.sql", "transform/patching/*.*"]


def logic(settings: Settings, ground_digest: str) -> Logic:
    return Logic(
        project_digest=digest(settings.dbt_project, SHARED, ground_digest),
        models_digest=digest(settings.dbt_project, MODELS, settings.publish),
    )


def ground(settings: Settings, raw_types: list[dict[str, str]]) -> str:
    """What a model's rows depend on, though its compiled SQL does not show it. A change rebuilds every model."""
    shapes = [sorted(types.items()) for types in raw_types]
    return digest(Path(__file__).parents[1], ENGINE, settings.timezone.key, shapes)


def digest(folder: Path, patterns: Iterable[str], *extra: object) -> str:
    """A checksum of the folder's files that match, and of anything else given."""
    checksum = sha256(repr(extra).encode())
    matches = [path for pattern in patterns for path in folder.glob(pattern)]
    for path in sorted(filter(Path.is_file, matches)):
        checksum.update(bytes(path.relative_to(folder)) + path.read_bytes())
    return checksum.hexdigest()[:16]
