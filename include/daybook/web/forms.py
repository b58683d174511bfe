"""A change takes two requests. The first shows what it would do; the second, with a reason, does just that."""

import hmac
from collections.abc import Mapping
from datetime import UTC, datetime

from starlette.exceptions import HTTPException
from starlette.status import HTTP_403_FORBIDDEN, HTTP_404_NOT_FOUND

from daybook.core.days import last_ended
from daybook.core.errors import DaybookError, Refused
from daybook.core.site import Site
from daybook.operations.airflow_api import Airflow
from daybook.web.actions import ACTIONS, Plan
from daybook.web.pages import TEMPLATES, render_page
from daybook.web.visits import Visitor

MAX_REASON = 500
NOT_AS_SHOWN = "Nothing was done: things have changed since the preview, or the form was not Daybook's. Open it again."


def render_days(site: Site) -> bytes:
    settings = site.settings
    yesterday = last_ended(settings, datetime.now(UTC))
    return render_page(TEMPLATES / "run.html", sources=site.sources.values(), settings=settings, yesterday=yesterday)


def ask(site: Site, visitor: Visitor, action: str, arguments: Mapping[str, str]) -> bytes:
    plan = _plan(site, visitor, action, arguments)
    return render_page(TEMPLATES / "ask.html", plan=plan, seal=_seal(visitor, plan), max_reason=MAX_REASON)


def act(site: Site, visitor: Visitor, action: str, arguments: Mapping[str, str], why: str, seal: str) -> bytes:
    plan = _plan(site, visitor, action, arguments)
    if not hmac.compare_digest(seal.encode(), _seal(visitor, plan).encode()):
        raise HTTPException(HTTP_403_FORBIDDEN, NOT_AS_SHOWN)
    if not why.strip() or len(why) > MAX_REASON or "\0" in why:
        raise Refused(f"Nothing was done. Say why, in up to {MAX_REASON} characters.")
    done = plan.carry_out(why, visitor.name)
    run_id = None
    try:
        airflow = Airflow(visitor.token)
        airflow.require_unpaused(plan.dag)
        run_id = airflow.trigger(plan.dag, plan.conf, who=visitor.name, note=why)
    except DaybookError as error:
        done = f"{done} No run was started. {error}".strip()
    return render_page(TEMPLATES / "done.html", plan=plan, done=done, run_id=run_id)


def _plan(site: Site, visitor: Visitor, action: str, arguments: Mapping[str, str]) -> Plan:
    if action not in ACTIONS:
        raise HTTPException(HTTP_404_NOT_FOUND, f"There is no such action. These are: {', '.join(ACTIONS)}.")
    _require_right(visitor, list(site.daily_dags), needs_all=False)
    plan = ACTIONS[action](site, arguments)
    _require_right(visitor, plan.rights or [plan.dag], needs_all=True)
    return plan


def _require_right(visitor: Visitor, dags: list[str], needs_all: bool) -> None:
    lacking = [dag for dag in dags if not visitor.may_trigger(dag)]
    if lacking and (needs_all or lacking == dags):
        raise HTTPException(HTTP_403_FORBIDDEN, f"{visitor.name} may not trigger {lacking[0]}. Ask an operator.")


def _seal(visitor: Visitor, plan: Plan) -> str:
    """Another site cannot read it, and it fits only this person and this preview."""
    return hmac.digest(visitor.secret.encode(), repr((visitor.name, plan.identity)).encode(), "sha256").hex()
