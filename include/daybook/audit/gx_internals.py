"""The rows that fail an expectation, as SQL. Read this file when raising the version of Great Expectations.

Its own `unexpected_index_query` is not valid SQL for dates, quotes or key columns, and its list of keys is made by
fetching the failing values, which Python cannot hold if one is an infinite date. So the condition behind both is used.
"""

from typing import Any

import sqlalchemy as sa
from great_expectations.validator.metric_configuration import MetricConfiguration

# These compare rows with each other, and have no condition on one row.
UNIQUE = ("column_values.unique", "compound_columns.unique")
ACROSS_ROWS = (*UNIQUE, "column_values.z_score.under_threshold", "column_values.not_outliers")
# On Postgres, these look at the column's type and at no row.
OF_TYPES = ("column_values.of_type", "column_values.in_type_list")


def names_rows(expectation: Any) -> bool:
    return getattr(expectation, "map_metric", None) not in (None, *OF_TYPES)


def is_of_one_row(expectation: Any) -> bool:
    """Whether each row passes or fails whatever the others hold."""
    is_share = getattr(expectation, "mostly", 1) < 1
    return names_rows(expectation) and expectation.map_metric not in ACROSS_ROWS and not is_share


def failing_rows(batch: Any, expectation: Any, names: list[str]) -> str:
    validator = batch._create_validator(result_format="BOOLEAN_ONLY")._wrapped_validator
    engine = validator.execution_engine
    needs = expectation.get_validation_dependencies(engine, {"result_format": "BOOLEAN_ONLY"})
    counting = needs.get_metric_configuration(f"{expectation.map_metric}.unexpected_count")
    domain = dict(counting.metric_domain_kwargs) | {"batch_id": validator.active_batch_id}
    rows = engine.get_domain_records(domain)
    rows = rows.subquery() if isinstance(rows, sa.Select) else rows
    columns: list[Any] = [sa.column(name) for name in names]
    if expectation.map_metric in UNIQUE:
        query = _repeated(rows, columns, [sa.column(name) for name in domain.get("column_list") or [domain["column"]]])
    else:
        metric = MetricConfiguration(f"{expectation.map_metric}.condition", domain, counting.metric_value_kwargs)
        condition, _, _ = validator.get_metric(metric)
        query = sa.select(*columns).select_from(rows).where(condition)
    return _as_text(engine.engine, query)


def _repeated(rows: Any, columns: list[Any], unique: list[Any]) -> Any:
    alike = sa.func.count().over(partition_by=unique).label("_alike")
    counted = sa.select(*columns, alike).select_from(rows)
    counted = counted.where(unique[0].is_not(None)) if len(unique) == 1 else counted
    return sa.select(*columns).select_from(counted.subquery()).where(sa.column("_alike") > 1)


def _as_text(engine: Any, query: Any) -> str:
    """With its values quoted by the driver."""
    compiled = query.compile(engine, compile_kwargs={"render_postcompile": True})
    with engine.connect() as connection, connection.connection.cursor() as cursor:
        return str(cursor.mogrify(str(compiled), compiled.params).decode())
