"""The Airflow DAG that writes the CFO's report whenever the day's sales are published."""

from airflow.sdk import task

from daybook import current_run, dag_of, tasks


@task
def write_report(publication_id: int) -> None:
    """Write a CSV file and a page for each day that has changed since the last report."""
    from include.shop.report import write_reports

    with current_run() as run, run.changes(up_to=publication_id) as changes:
        run.summary = write_reports(run.site, changes)


with dag_of("report_cfo_daily"):
    publication = tasks.latest_publication()
    publication >> tasks.report_models() >> write_report(publication)
