"""One Asset a published table."""

from airflow.sdk import Asset, AssetAlias

from daybook.ledger.publications import with_schema

# A static outlet emits whenever its task succeeds. Through an alias, publish emits only what it published.
PUBLISHED = AssetAlias("daybook.published")


def asset(table: str) -> Asset:
    """Exactly what `Asset("analytics.<table>")` gives in a user's own DAG."""
    return Asset(with_schema(table))
