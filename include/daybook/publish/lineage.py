"""OpenLineage events for a publication: source table, lake, raw, each model, published table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import yaml
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState

from daybook.core.postgres import Connection, lineage_name
from daybook.core.site import Site
from daybook.extract.kinds import extractor_of
from daybook.ledger import builds
from daybook.ledger.publications import Publication, with_schema

NUMBER_OR_FLAG = re.compile(r"-?\d+(\.\d+)?|true|false", re.IGNORECASE)
# These stay text, whatever they look like.
TEXT_OPTIONS = ("auth", "config", "custom_headers", "endpoint", "messageKey", "topic")

# A namespace and a name.
Dataset = tuple[str, str]


@dataclass(frozen=True)
class Step:
    """One job on the way to a published table."""

    job: str
    inputs: list[Dataset]
    output: Dataset


def emit(site: Site, db: Connection, publication: Publication) -> None:
    client = OpenLineageClient(config={"transport": _typed(site.settings.lineage)})
    build = builds.build_behind(db, publication.mark)
    started_at = min(build.started_at, publication.published_at) if build else publication.published_at
    times = {RunState.START: started_at, RunState.COMPLETE: publication.published_at}
    for step, state in product((*_source_steps(site), *_model_steps(site, build, publication)), times):
        event = RunEvent(
            eventType=state,
            eventTime=times[state].isoformat(),
            producer="urn:daybook",
            run=Run(runId=str(uuid5(NAMESPACE_URL, f"{publication.published_at}/{step.job}"))),
            job=Job(namespace=f"daybook.{site.settings.environment}", name=step.job),
            inputs=[InputDataset(*each) for each in step.inputs],
            outputs=[OutputDataset(*step.output)],
        )
        client.emit(event)


def _typed(option: Any) -> Any:
    """Settings are read as text, and the client takes "false" for true."""
    if isinstance(option, dict):
        return {name: value if name in TEXT_OPTIONS else _typed(value) for name, value in option.items()}
    if isinstance(option, list):
        return list(map(_typed, option))
    return yaml.safe_load(str(option)) if NUMBER_OR_FLAG.fullmatch(str(option)) else option


def _source_steps(site: Site) -> Iterator[Step]:
    for source in site.sources.values():
        extractor = extractor_of(site, source)
        for table in source.tables:
            name = f"{source.name}.{table}"
            landed = (f"s3://{site.lake.bucket}", f"{site.lake.prefix}{source.name}/{table}")
            yield Step(f"extract.{name}", [extractor.lineage_name(table)], landed)
            yield Step(f"load.{name}", [landed], _in_warehouse(site, f"raw_{name}"))


def _model_steps(site: Site, build: builds.Build | None, publication: Publication) -> Iterator[Step]:
    for model in build.models.values() if build else ():
        built = _in_warehouse(site, f"{model.schema}.{model.table}")
        yield Step(f"transform.{model.table}", [_in_warehouse(site, parent) for parent in model.parents], built)
        if model.is_mart and model.published_name in map(with_schema, publication.tables):
            yield Step(f"publish.{model.table}", [built], _in_warehouse(site, model.published_name))


def _in_warehouse(site: Site, relation: str) -> Dataset:
    return lineage_name(site.url_of("warehouse"), relation)
