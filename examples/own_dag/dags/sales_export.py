"""An Airflow DAG of your own. It writes a CSV file for each day whose sales are new or have changed."""

from datetime import date

from airflow.sdk import task

from daybook import Site, current_run, dag_of


def write_day(site: Site, day: date) -> None:
    query = "select currency, sum(revenue) from analytics.dm_sales where business_date = %s group by 1 order by 1"
    with site.warehouse() as db, db.cursor().copy(f"copy ({query}) to stdout csv header", [day]) as rows:
        site.reports.write(f"sales_export/{day}.csv", b"".join(rows), "text/csv")


@task
def export() -> None:
    with current_run() as run, run.changes() as changes:
        for day in changes.days:
            write_day(run.site, day)
        run.summary = f"exported {len(changes.days)} days"


with dag_of("sales_export"):
    export()
