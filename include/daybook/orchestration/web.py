"""Daybook's pages inside Airflow's UI, behind Airflow's login."""

from datetime import UTC, datetime

from airflow.api_fastapi.core_api.security import requires_access_dag
from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse

from daybook import dbt
from daybook.connections import open_site
from daybook.report import health, paths

app = FastAPI(dependencies=[Depends(requires_access_dag("GET"))], default_response_class=HTMLResponse, openapi_url=None)


def _stored(prefix: str, path: str) -> bytes:
    site = open_site()
    store = site.store(site.settings.reports_url)
    pages = [each for each in store.etags(prefix) if each.endswith(path)]
    if not pages:
        raise HTTPException(404, "There is no such page yet.")
    return store.read(max(pages))


@app.get("/health")
def health_page() -> bytes:
    return health.render(open_site(), datetime.now(UTC))


@app.get("/data_docs/{path:path}")
def data_docs(path: str) -> bytes:
    return _stored(paths.DATA_DOCS, f"{paths.DATA_DOCS}{path}")


@app.get("/report")
def latest_report() -> bytes:
    return _stored(paths.CFO, ".html")


@app.get("/dbt_docs")
def dbt_docs() -> bytes:
    return dbt.docs_page().read_bytes()
