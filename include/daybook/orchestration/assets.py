"""One Asset a published table."""

from airflow.sdk import Asset, AssetAlias

from daybook.core.settings import Settings

# A static outlet emits whenever its task succeeds. Through an alias, publish emits only what it published.
PUBLISHED = AssetAlias("daybook.published")


def asset(table: str) -> Asset:
    """Exactly what `Asset("analytics.<table>")` gives in a user's own DAG."""
    return Asset(f"analytics.{table}")


def mart_names(settings: Settings) -> list[str]:
    return sorted(path.stem for path in settings.dbt_project.glob("models/marts/**/*.sql"))
