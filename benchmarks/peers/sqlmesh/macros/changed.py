from sqlmesh import macro


@macro()
def changed(evaluator, table):
    """Whether that table's row was written in the run's interval."""
    start, end = (evaluator.locals[name] for name in ("start_tstz", "end_tstz"))
    return f"coalesce({table}.updated_at, {table}.created_at) between '{start}' and '{end}'"
