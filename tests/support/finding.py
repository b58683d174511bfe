"""Looks for a text wherever Daybook stores anything, without Daybook's help."""

import io

import pyarrow.parquet as pq


def places_with(world, text):
    """Every version of every lake object, every table of the warehouse, and pg_stats."""
    lake, found = world.site.lake, []
    for page in lake.client.get_paginator("list_object_versions").paginate(Bucket=lake.bucket, Prefix=lake.prefix):
        for version in page.get("Versions", ()):
            path = version["Key"]
            body = lake.client.get_object(Bucket=lake.bucket, Key=path, VersionId=version["VersionId"])["Body"].read()
            if text in str(pq.read_table(io.BytesIO(body)).to_pylist() if path.endswith(".parquet") else body):
                found.append(path.removeprefix(lake.prefix))
    tables = "select format('%I.%I', schemaname, tablename) from pg_tables where tableowner = 'pipeline'"
    for table in ["pg_stats", *(name for (name,) in world.warehouse(tables))]:
        if world.warehouse(f"select 1 from {table} t where position('{text}' in t::text) > 0"):
            found.append(table)
    return found
