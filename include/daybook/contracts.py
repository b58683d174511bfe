"""What each DAG promises, as the typed data in include/contracts. The DAG and its documentation are built from it."""

from typing import Any, Literal

from pydantic import Field

from daybook.errors import Refused
from daybook.settings import Config, Settings, read_yaml, validated
from daybook.sources import Source

TRIGGERS = {
    "business_day": "At `run_at` in the business time zone, for the day before",
    "after_daily": "An hour after `run_at` in the business time zone",
    "publication": "An event on the Asset of any published table",
    "every_five_minutes": "Every five minutes",
}
PARAMS = {
    "business_date": "The day. Overrides the logical date.",
    "end_date": "The last day of a range, included.",
    "reextract": "Read the source again, also for days that are published.",
    "full_refresh": "Rebuild every model from raw.",
}


class Deadlines(Config):
    """The first two count from the start of the wait and of the run, the last from `run_at`."""

    source_ready_minutes: float = Field(0, ge=0)
    run_end_minutes: float = Field(gt=0)
    data_fresh_minutes: float | None = Field(None, ge=0)


class Contract(Config):
    dag_id: str
    owner: str
    tier: int = Field(ge=1, le=3)
    outcome: str
    trigger: Literal["business_day", "after_daily", "publication", "every_five_minutes"]
    params: list[Literal["business_date", "end_date", "reextract", "full_refresh"]] = []
    period: str
    inputs: list[str]
    outputs: list[str]
    side_effects: list[str] = []
    on_failure: str
    retries: int = Field(ge=0)
    task_timeout_minutes: float = Field(gt=0)
    max_active_runs: int = Field(ge=1)
    pools: dict[str, str] = {}
    deadlines: Deadlines
    alert_routes: list[str] | None = None
    may_trigger: list[str]
    runbook: str

    def routes(self, settings: Settings) -> list[str]:
        return settings.alert_routes if self.alert_routes is None else self.alert_routes

    def as_markdown(self, runbook: str = "docs/runbook.md") -> str:
        deadlines = self.deadlines
        limits = [
            (deadlines.source_ready_minutes, "Inputs ready {:g} minutes after the wait starts."),
            (deadlines.run_end_minutes, "Run ended {:g} minutes after it starts."),
            (deadlines.data_fresh_minutes, "Data published {:g} minutes after `run_at`."),
        ]
        rows: dict[str, str | list[str]] = {
            "Owner": f"{self.owner}, tier {self.tier}",
            "Trigger": TRIGGERS[self.trigger],
            "Params": [f"`{name}`: {PARAMS[name]}" for name in self.params],
            "Period": self.period,
            "Inputs": self.inputs,
            "Outputs": self.outputs,
            "Side effects": self.side_effects,
            "On failure": self.on_failure,
            "Retries": f"{self.retries}, with backoff; none for bad data or params. "
            f"Each try has {self.task_timeout_minutes:g} minutes.",
            "Runs at once": f"{self.max_active_runs}, besides backfills",
            "Pools": [f"`{task}` in `{pool}`" for task, pool in self.pools.items()],
            "Deadlines": [text.format(minutes) for minutes, text in limits if minutes],
            "Alerts": [
                "The ledger",
                *(["the routes in `alert_routes`"] if self.alert_routes is None else self.alert_routes),
            ],
            "May trigger": ", ".join(["Admin", *self.may_trigger]),
            "Runbook": f"[{self.runbook}]({runbook}#{self.runbook})",
        }
        cells = {
            name: value if isinstance(value, str) else "; ".join(each.rstrip(".") for each in value)
            for name, value in rows.items()
        }
        table = "".join(f"| {name} | {value or 'None'} |\n" for name, value in cells.items())
        return f"{self.outcome}\n\n| | |\n|---|---|\n{table}"


def load_contract(settings: Settings, name: str, dag_id: str | None = None, source: str = "") -> Contract:
    """The contract in include/contracts/NAME.yml, with what the settings change for this DAG."""
    path, dag_id = settings.home / "include" / "contracts" / f"{name}.yml", dag_id or name
    values = _filled(read_yaml(path), source) | {"dag_id": dag_id}
    for key, value in settings.contracts.get(dag_id, {}).items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return validated(Contract, values, f"{path}, or `contracts` in daybook.yml")


def daily_contract(settings: Settings, source: Source) -> Contract:
    return load_contract(settings, "daily", source.daily_dag, source.name)


def reconcile_contract(settings: Settings, source: Source) -> Contract:
    return load_contract(settings, "reconcile", source.reconcile_dag, source.name)


def all_contracts(settings: Settings, sources: dict[str, Source]) -> dict[str, Contract]:
    found = [make(settings, source) for source in sources.values() for make in (daily_contract, reconcile_contract)]
    found += [load_contract(settings, name) for name in ("report_cfo_daily", "platform_watchdog")]
    by_dag = {contract.dag_id: contract for contract in found}
    if unknown := settings.contracts.keys() - by_dag.keys():
        raise Refused(f"Fix daybook.yml: `contracts` names {min(unknown)}, and the DAGs are {', '.join(by_dag)}.")
    return by_dag


def as_page(contracts: dict[str, Contract]) -> str:
    sections = "".join(f"\n## {name}\n\n{each.as_markdown('runbook.md')}" for name, each in contracts.items())
    return (
        "# DAGs\n\n"
        f"Rendered from `include/contracts` by `make docs`. Each DAG shows the same text in Airflow.\n{sections}"
    )


def _filled(value: Any, source: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, source) for key, each in value.items()}
    return [_filled(each, source) for each in value] if isinstance(value, list) else value.replace("{source}", source)
