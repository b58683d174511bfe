"""One Asset a published table."""

from typing import Any

from airflow.sdk import Asset, AssetAlias, get_parsing_context

from daybook.core.settings import load_settings
from daybook.ledger.publications import with_schema
from daybook.transform import published_names

# A static outlet emits whenever its task succeeds. Through an alias, publish emits only what it published.
PUBLISHED = AssetAlias("daybook.published")
# The watchdog publishes nothing. It only tells of a rollback, or of a publication whose own task died.
TOLD_LATER = AssetAlias("daybook.told_later")


def asset(table: str) -> Asset:
    """Exactly what `Asset("analytics.<table>")` gives in a user's own DAG."""
    return Asset(with_schema(table))


def for_the_catalog() -> list[Asset]:
    """Airflow names only a static outlet's task as a producer. They are left out where the task is about to run."""
    if get_parsing_context().dag_id:
        return []
    return list(map(asset, published_names.of(load_settings())))


def alias_of(task: Any) -> AssetAlias | None:
    """Through which that task announces publications, if it does."""
    return next((each for each in (PUBLISHED, TOLD_LATER) if each in task.outlets), None)
