"""The pages that Airflow serves under /daybook."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse

from daybook.core.extensions import Page, load_extensions
from daybook.core.site import Site
from daybook.operations import data_docs
from daybook.transform import dbt
from daybook.web import health

NO_SUCH_PAGE = "There is no such page yet."


def all_pages(home: Path) -> list[Page]:
    return [
        Page("health", "Health", lambda site: health.render(site, datetime.now(UTC))),
        *(page for extension in load_extensions(home) for page in extension.pages),
        Page("dbt_docs", "dbt docs", lambda site: dbt.docs_page().read_bytes()),
    ]


def create_app(pages: list[Page], open_site: Callable[[], Site], require_login: Callable[..., None]) -> FastAPI:
    app = FastAPI(dependencies=[Depends(require_login)], default_response_class=HTMLResponse, openapi_url=None)
    by_path = {page.path: page for page in pages}

    @app.get(f"/{data_docs.PREFIX}{{path:path}}")
    def data_docs_page(path: str) -> bytes:
        reports = open_site().reports
        stored = data_docs.PREFIX + path
        if stored not in reports.etags(data_docs.PREFIX):
            raise HTTPException(404, NO_SUCH_PAGE)
        return reports.read(stored)

    @app.get("/{path}")
    def page(path: str) -> bytes:
        content = by_path[path].render(open_site()) if path in by_path else None
        if content is None:
            raise HTTPException(404, NO_SUCH_PAGE)
        return content

    return app
