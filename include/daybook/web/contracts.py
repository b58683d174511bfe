"""Contracts as Markdown: each DAG's page in Airflow, and docs/dags.md."""

from daybook.core.contracts import PARAMS, TRIGGERS, Contract
from daybook.ledger.publications import with_schema
from daybook.web.visits import PAGES

# Airflow's form sends instants in the browser's zone, and may drop the params.
OWN_FORM = (
    f"To run or backfill days, use [Run days]({PAGES}/run). Airflow's Backfill form goes by your browser's time zone."
)


def describe(contract: Contract, runbook: str = f"{PAGES}/manual/runbook") -> str:
    rows = {
        "Owner": f"{contract.owner}, tier {contract.tier}",
        "Trigger": _trigger(contract),
        "Params": _listed([f"`{name}`: {PARAMS[name]}" for name in contract.params]),
        "Period": contract.period,
        "Inputs": _listed(contract.inputs),
        "Outputs": _listed(contract.outputs),
        "Side effects": _listed(contract.side_effects),
        "On failure": contract.on_failure,
        "Retries": (
            f"{contract.retries}, with backoff; none for bad data or params. "
            f"Each try has {contract.task_timeout_minutes:g} minutes."
        ),
        "Runs at once": f"{contract.max_active_runs}, besides backfills",
        "Pools": _listed([f"`{task}` in `{pool}`" for task, pool in contract.pools.items()]),
        "Deadlines": _listed(_deadlines(contract)),
        "Alerts": _listed(["The ledger", *_routes(contract)]),
        "May trigger": ", ".join(["Admin", *contract.may_trigger]),
        "Runbook": f"[{contract.runbook}]({runbook}#{contract.runbook})",
    }
    table = "".join(f"| {name} | {value or 'None'} |\n" for name, value in rows.items())
    return f"{contract.outcome}\n\n| | |\n|---|---|\n{table}"


def for_airflow(contract: Contract) -> str:
    return f"{OWN_FORM}\n\n{describe(contract)}" if contract.trigger == "business_day" else describe(contract)


def manual_page(contracts: list[Contract]) -> str:
    sections = "".join(f"\n## {each.dag_id}\n\n{describe(each, 'runbook.md')}" for each in contracts)
    introduction = "Rendered from `include/contracts` by `make docs`. Each DAG shows the same text in Airflow."
    return f"# DAGs\n\n{introduction}\n{sections}"


def _trigger(contract: Contract) -> str:
    if contract.tables:
        return "An event on the Asset of " + " or ".join(f"`{with_schema(table)}`" for table in contract.tables)
    return TRIGGERS.get(contract.trigger, f"`{contract.trigger}` in the business time zone")


def _deadlines(contract: Contract) -> list[str]:
    deadlines = contract.deadlines
    limits = {
        "Inputs ready {:g} minutes after the wait starts": deadlines.source_ready_minutes,
        "Run ended {:g} minutes after it starts": deadlines.run_end_minutes,
        "Data published {:g} minutes after `run_at`": deadlines.data_fresh_minutes,
    }
    return [text.format(minutes) for text, minutes in limits.items() if minutes]


def _routes(contract: Contract) -> list[str]:
    return ["the routes in `alert_routes`"] if contract.alert_routes is None else contract.alert_routes


def _listed(items: list[str]) -> str:
    return "; ".join(item.rstrip(".") for item in items)
