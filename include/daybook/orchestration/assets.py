"""One Asset a published table."""

from airflow.sdk import Asset, AssetAlias

from daybook.settings import Settings

# A static outlet emits whenever its task succeeds. Through an alias, publish emits only what it published.
PUBLISHED = AssetAlias("daybook.published")


def asset(table: str) -> Asset:
    return Asset(name=f"analytics.{table}", uri=f"daybook://analytics/{table}")


def published_assets(settings: Settings) -> list[Asset]:
    return [asset(path.stem) for path in sorted(settings.dbt_project.glob("models/marts/**/*.sql"))]
