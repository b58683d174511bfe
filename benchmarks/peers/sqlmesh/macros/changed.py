import os

from sqlmesh import macro


@macro()
def changed(evaluator, table):
    """Whether that table's row was written in the run's interval. The first one also takes all that is older."""
    start = "-infinity" if evaluator.locals["start_ds"] == os.environ["FIRST_DAY"] else evaluator.locals["start_tstz"]
    return f"coalesce({table}.updated_at, {table}.created_at) between '{start}' and '{evaluator.locals['end_tstz']}'"
