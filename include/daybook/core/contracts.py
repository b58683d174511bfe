"""What each DAG promises, as the typed data in include/contracts. The DAG and its documentation are built from it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from daybook.core.config import Config, checking, read_config, require_no_others
from daybook.core.errors import Refused
from daybook.core.settings import Settings
from daybook.core.site import Site

WATCHDOG = "platform_watchdog"
VERIFY = "platform_verify"
# These files are not one DAG's contract. Each source gets a DAG from each of them, in the order of its `dag_ids`.
OF_SOURCES = ("daily", "reconcile", "refresh")

TRIGGERS = {
    "business_day": "At `run_at` in the business time zone, for the day before",
    "after_daily": "An hour after `run_at` in the business time zone",
    "refresh": "Every `refresh_minutes`, if the source's file sets that, and by `daybook run today`",
    "publication": "An event on the Asset of any published table",
    "every_five_minutes": "Every five minutes",
    "manual": "By hand only",
}
PARAMS = {
    "business_date": "The day. Overrides the logical date.",
    "end_date": "The last day of a range, included.",
    "reextract": "Read the source again, also for days that are published.",
    "full_refresh": "Rebuild every model from raw, stateful ones too.",
}
CRON_FIELDS = 5


class Deadlines(Config):
    """The first two count from the start of the wait and of the run, the last from `run_at`."""

    source_ready_minutes: float = Field(default=0, ge=0)
    run_end_minutes: float = Field(default=60, gt=0)
    data_fresh_minutes: float | None = Field(default=None, ge=0)


class Contract(Config):
    """docs/own-dags.md explains each of these."""

    dag_id: str
    owner: str
    outcome: str
    trigger: str
    tables: list[str] = []
    tier: int = Field(default=2, ge=1, le=3)
    params: list[Literal["business_date", "end_date", "reextract", "full_refresh"]] = []
    period: str = ""
    inputs: list[str] = []
    outputs: list[str] = []
    side_effects: list[str] = []
    on_failure: str = ""
    retries: int = Field(default=2, ge=0)
    task_timeout_minutes: float = Field(default=60, gt=0)
    max_active_runs: int = Field(default=1, ge=1)
    pools: dict[str, str] = {}
    deadlines: Deadlines = Deadlines()
    alert_routes: list[str] | None = None
    may_trigger: list[str] = ["Operator"]
    runbook: str = "a-run-failed"

    @model_validator(mode="before")
    @classmethod
    def _give_days_their_params(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("trigger") == "business_day":
            return {"params": ["business_date", "end_date"]} | values
        return values

    @field_validator("trigger")
    @classmethod
    def _is_a_name_or_a_cron_line(cls, trigger: str) -> str:
        if trigger not in TRIGGERS and len(trigger.split()) != CRON_FIELDS:
            raise ValueError(f"give a cron line such as '0 6 * * *', or one of {', '.join(TRIGGERS)}")
        return trigger

    @model_validator(mode="after")
    def _has_tables_only_to_wait_for(self) -> Self:
        if self.tables and self.trigger != "publication":
            raise ValueError("`tables` goes with `trigger: publication`")
        return self

    def routes(self, settings: Settings) -> list[str]:
        return settings.alert_routes if self.alert_routes is None else self.alert_routes


def contract_of(site: Site, dag_id: str) -> Contract | None:
    """A DAG's contract, with what the settings change in it. None for a DAG that has no contract."""
    if source := site.source_of_dag(dag_id):
        return _load(site.settings, OF_SOURCES[site.sources[source].dag_ids.index(dag_id)], dag_id, source)
    if dag_id not in _own_dags(site.settings):
        return None
    contract = _load(site.settings, dag_id, dag_id)
    if contract.trigger == "refresh":
        raise Refused(f"Fix include/contracts/{dag_id}.yml: only a source's DAG can have `trigger: refresh`.")
    if unwatched := contract.deadlines.model_fields_set - {"run_end_minutes"}:
        raise Refused(f"Fix include/contracts/{dag_id}.yml: only a source's DAG can have `{min(unwatched)}`.")
    return contract


def required_contract(site: Site, dag_id: str) -> Contract:
    contract = contract_of(site, dag_id)
    if not contract:
        raise Refused(f"{dag_id} has no contract. Write include/contracts/{dag_id}.yml; see docs/own-dags.md.")
    return contract


def contracted_dags(site: Site) -> list[str]:
    """The id of every DAG that has a contract."""
    of_sources = [dag for source in site.sources.values() for dag in source.dag_ids]
    dags = [*of_sources, *_own_dags(site.settings)]
    if unknown := site.settings.contracts.keys() - set(dags):
        raise Refused(f"Fix daybook.yml: `contracts` names {min(unknown)}, and the DAGs are {', '.join(dags)}.")
    return dags


def _own_dags(settings: Settings) -> list[str]:
    return sorted({path.stem for path in _files(settings)} - set(OF_SOURCES))


def _files(settings: Settings) -> list[Path]:
    return list((settings.home / "include" / "contracts").glob("*.yml"))


def require_no_stray_contract(settings: Settings) -> None:
    folder = settings.home / "include" / "contracts"
    require_no_others(folder, _files(settings), "A contract is include/contracts/<dag_id>.yml")


def _load(settings: Settings, name: str, dag_id: str, source: str = "") -> Contract:
    path = settings.home / "include" / "contracts" / f"{name}.yml"
    values = _filled(read_config(path), source)
    if values.setdefault("dag_id", dag_id) != dag_id:
        raise Refused(f"Fix {path}: a DAG's id is the name of its contract's file. Remove `dag_id`.")
    for key, value in settings.contracts.get(dag_id, {}).items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    with checking(f"{path}, or `contracts` in daybook.yml"):
        return Contract.model_validate(values)


def _filled(value: Any, source: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, source) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, source) for each in value]
    return value.replace("{source}", source)
