"""The pages that Airflow serves under /daybook."""

from collections.abc import Callable
from datetime import UTC, datetime
from mimetypes import guess_type
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

import psycopg
from fastapi import Depends, FastAPI, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException
from starlette.status import (
    HTTP_303_SEE_OTHER,
    HTTP_400_BAD_REQUEST,
    HTTP_401_UNAUTHORIZED,
    HTTP_404_NOT_FOUND,
    HTTP_503_SERVICE_UNAVAILABLE,
)

from daybook.core.errors import DaybookError
from daybook.core.extensions import Page, load_extensions
from daybook.core.site import Site
from daybook.transform import dbt
from daybook.web import forms, health, manual, publications
from daybook.web.pages import TEMPLATES, render_page
from daybook.web.visits import Visit, Visitor, visiting

NO_SUCH_PAGE = "There is no such page yet."
HEADERS = {
    # dbt's docs are one file with a script in it. Nothing comes from another address, and no other site frames a page.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:; frame-ancestors 'self'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def all_pages(home: Path) -> list[Page]:
    return [
        *(page for extension in load_extensions(home) for page in extension.pages),
        Page("health", "Health", lambda site: health.render(site, datetime.now(UTC))),
        Page("publications", "Publications", publications.render_list, publications.render_below),
        Page("run", "Run days", forms.render_days),
        Page("dbt_docs", "dbt docs", lambda site: dbt.docs_page().read_bytes()),
        Page("manual", "Manual", manual.render_contents, manual.render_below),
    ]


def create_app(pages: list[Page], open_site: Callable[[], Site], identify: Callable[..., Any]) -> FastAPI:
    """`identify` is a dependency that gives the Visitor, or raises."""
    app = FastAPI(openapi_url=None)
    by_path = {page.path: page for page in pages}

    def visit_of(request: Request, visitor: Annotated[Visitor, Depends(identify)]) -> Visit:
        return Visit(request.scope["root_path"], pages, visitor)

    this_visit = Depends(visit_of)

    @app.get("/")
    def home(visit: Visit = this_visit) -> Response:
        return RedirectResponse(f"{visit.root}/{pages[0].path}")

    @app.get("/do/{action}")
    def ask(action: str, request: Request, visit: Visit = this_visit) -> Response:
        with visiting(visit):
            return HTMLResponse(forms.ask(open_site(), visit.visitor, action, request.query_params), headers=HEADERS)

    @app.post("/do/{action}")
    def act(
        action: str,
        request: Request,
        why: Annotated[str, Form()] = "",
        seal: Annotated[str, Form()] = "",
        visit: Visit = this_visit,
    ) -> Response:
        with visiting(visit):
            done = forms.act(open_site(), visit.visitor, action, request.query_params, why, seal)
        return HTMLResponse(done, headers=HEADERS)

    @app.get("/{path:path}")
    def page(path: str, day: str | None = None, visit: Visit = this_visit) -> Response:
        name, _, rest = path.partition("/")
        if name not in by_path:
            raise HTTPException(HTTP_404_NOT_FOUND, NO_SUCH_PAGE)
        # A form can only put its date into the query.
        if day is not None:
            return RedirectResponse(f"{visit.root}/{name}/{quote(day, safe='')}")
        found = by_path[name]
        with visiting(visit):
            content = found.below(open_site(), rest) if rest else found.render(open_site())
        if content is None:
            raise HTTPException(HTTP_404_NOT_FOUND, NO_SUCH_PAGE)
        return Response(content, media_type=guess_type(rest)[0] or "text/html", headers=HEADERS)

    def explain(request: Request, error: Exception) -> Response:
        root = request.scope["root_path"]
        status, message = _status_and_message(error)
        is_a_browser = "text/html" in request.headers.get("Accept", "")
        if is_a_browser and (status == HTTP_401_UNAUTHORIZED or _has_a_bad_token(error)):
            back = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            login = f"{root.rpartition('/')[0]}/api/v2/auth/login?{urlencode({'next': back})}"
            return RedirectResponse(login, HTTP_303_SEE_OTHER)
        with visiting(Visit(root, pages, Visitor())):
            return HTMLResponse(render_page(TEMPLATES / "message.html", message=message), status, HEADERS)

    for kind in (HTTPException, DaybookError, psycopg.OperationalError):
        app.add_exception_handler(kind, explain)
    return app


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, DaybookError):
        return HTTP_400_BAD_REQUEST, str(error)
    return HTTP_503_SERVICE_UNAVAILABLE, "The warehouse does not answer. Whoever runs Daybook can start it:  make up"


def _has_a_bad_token(error: Exception) -> bool:
    """Airflow answers 403 to one that it did not sign."""
    return isinstance(error, HTTPException) and "token" in error.detail.lower()
