"""OpenLineage events for a publication: source table, lake, raw, each model, published table."""

from collections.abc import Iterator
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from psycopg.conninfo import conninfo_to_dict

from daybook.postgres import Connection
from daybook.site import Site
from daybook.transform import models_of

Dataset = tuple[str, str]


def emit(site: Site, db: Connection, publication: Any) -> None:
    client = OpenLineageClient(config={"transport": site.settings.lineage})
    for job, inputs, output in _steps(site, db, publication):
        event = RunEvent(
            eventType=RunState.COMPLETE,
            eventTime=publication.published_at.isoformat(),
            producer="urn:daybook",
            run=Run(runId=str(uuid5(NAMESPACE_URL, f"{publication.published_at}/{job}"))),
            job=Job(namespace=f"daybook.{site.settings.environment}", name=job),
            inputs=[InputDataset(*each) for each in inputs],
            outputs=[OutputDataset(*output)],
        )
        client.emit(event)


def _steps(site: Site, db: Connection, publication: Any) -> Iterator[tuple[str, list[Dataset], Dataset]]:
    def in_postgres(connection: str, relation: str) -> Dataset:
        login = conninfo_to_dict(site.url_of(connection))
        return f"postgres://{login.get('host')}:{login.get('port', 5432)}", f"{login.get('dbname')}.{relation}"

    for source in site.sources.values():
        for table in source.tables.values():
            name = f"{source.name}.{table.name}"
            origin = (
                in_postgres(source.connection, ".".join(table.origin))
                if source.kind == "postgres"
                else (source.kind, name)
            )
            landed = (f"s3://{site.lake.bucket}", f"{site.lake.prefix}{source.name}/{table.name}")
            yield f"extract.{name}", [origin], landed
            yield f"load.{name}", [landed], in_postgres("warehouse", f"raw_{name}")
    query = "select * from daybook.builds where verdict = 'published' and mark >= %s order by build_id limit 1"
    for model in models_of(db.execute(query, [publication.mark]).fetchone()).values():
        built = in_postgres("warehouse", f"{model.schema}.{model.table}")
        yield f"transform.{model.table}", [in_postgres("warehouse", parent) for parent in model.parents], built
        if model.table in publication.tables and model.is_mart:
            yield f"publish.{model.table}", [built], in_postgres("warehouse", f"analytics.{model.table}")
