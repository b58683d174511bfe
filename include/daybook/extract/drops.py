"""Files dropped into S3. A day's files are that day's rows, so a corrected file replaces what the earlier one gave."""

import io
import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from fnmatch import fnmatchcase
from functools import partial
from hashlib import sha256
from os.path import commonprefix

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from daybook.errors import Blocked, NotYet
from daybook.extract import declared
from daybook.extract.landing import Landing, Request
from daybook.extract.spool import Spool
from daybook.files.reader import MAX_BYTES, read_file
from daybook.lake import arrow, paths
from daybook.lake.store import Store
from daybook.site import Site
from daybook.sources import FILE_DATE, Source, Table


@dataclass(frozen=True)
class File:
    table: str
    path: str
    etag: str

    @property
    def version(self) -> str:
        return sha256(f"{self.path} {self.etag}".encode()).hexdigest()[:16]


def _bucket(site: Site, source: Source, table: Table) -> tuple[Store, str]:
    bucket, _, pattern = table.path.removeprefix("s3://").partition("/")
    return site.store(f"s3://{bucket}", source.connection), pattern


def list_files(site: Site, source: Source, table: Table, days: Collection[date]) -> dict[date, list[File]]:
    store, pattern = _bucket(site, source, table)
    patterns = {day: pattern.replace("{day}", str(day)).lower() for day in days}
    prefix = commonprefix([pattern.replace("{day}", str(day)).partition("*")[0] for day in days])  # noqa: RUF071
    # Markers, folders and editors' lock files are not data.
    listed = store.etags(prefix) if days else {}
    listed = {path: etag for path, etag in listed.items() if path.rpartition("/")[2][:1] not in "_.~"}
    return {
        day: [
            File(table.name, path, etag)
            for path, etag in listed.items()
            if str(day) in path and fnmatchcase(path.lower(), each)
        ]
        for day, each in patterns.items()
    }


def corrected_days(site: Site, source: Source, days: Collection[date]) -> set[date]:
    """The days with a file that was not there, or not so, when they were last read. An expired file is no change."""
    corrected = set()
    with site.warehouse() as db:
        for table in source.tables.values():
            query = "select day, files from daybook.batches where (source, table_name) = (%s, %s) order by observed_at"
            read = dict(db.execute(query, [source.name, table.name]).fetchall())
            for day, files in list_files(site, source, table, days).items():
                if {file.version for file in files} - set(read.get(day, ())):
                    corrected.add(day)
    return corrected


def stage(site: Site, source: Source, file: File) -> str:
    """Check one file and convert it, so that a day's files are read side by side."""
    rows, converted = _read(site, source, file), io.BytesIO()
    pq.write_table(rows, converted)
    site.lake.write(_staged_path(source, file), converted.getvalue())
    return f"{file.path}: {len(rows):,} rows"


def _staged_path(source: Source, file: File) -> str:
    spec = sha256(f"{source.timezone} {source.tables[file.table]!r}".encode()).hexdigest()[:16]
    return f"{paths.STAGED}{source.name}/{file.table}/{file.version}-{spec}.parquet"


def _read(site: Site, source: Source, file: File) -> pa.Table:
    table = source.tables[file.table]
    store, _ = _bucket(site, source, table)
    response, url = store.client.get_object(**store.address(file.path)), f"{store.url}/{file.path}"
    if response["ETag"] != file.etag:
        raise NotYet(f"{url} changed while it was being read.")
    if response["ContentLength"] > MAX_BYTES:
        raise Blocked(f"{url}: it is over 1 GiB. Split it.")
    types = {column: type_ for column, type_ in declared.arrow_types(table).items() if column != FILE_DATE}
    zone = source.timezone or site.settings.timezone
    return read_file(url, response["Body"].read(), types, table.key[:-1], zone, table.spelling)


def land(site: Site, source: Source, request: Request) -> str:
    """Every file is read before anything is written, so a bad one lands nothing."""
    observed_at, lake, read = declared.observe(site), site.lake, []
    staged, used = lake.etags(f"{paths.STAGED}{source.name}/"), set()
    for table in source.tables.values():
        spool = Spool(table.columns, set())
        for day, files in list_files(site, source, table, request.days).items():
            if files:
                converted = {file: path for file in files if (path := _staged_path(source, file)) in staged}
                parts = [
                    pq.read_table(io.BytesIO(lake.read(converted[file])))
                    if file in converted
                    else _read(site, source, file)
                    for file in files
                ]
                rows = _one_row_a_key(table, day, files, parts)
                declared.add_rows(spool, table, day, rows, observed_at, request.erased.get(table.name, []))
                used |= set(converted.values())
            read.append(
                (Landing(lake, table, observed_at, request.is_scheduled, [file.version for file in files]), day, spool)
            )
    # With no file at all, the drop has more likely expired than been corrected to nothing.
    rows = sum(
        landing.days([day], spool, partial(_tombstones, landing.table, observed_at) if landing.files else None)
        for landing, day, spool in read
    )
    for path in used:
        lake.delete(path)
    return f"{rows:,} rows from {sum(len(landing.files) for landing, _, _ in read):,} files"


def _one_row_a_key(table: Table, day: date, files: list[File], parts: list[pa.Table]) -> pa.Table:
    rows = pa.concat_tables(parts)
    rows = rows.append_column(FILE_DATE, arrow.constant(day, pa.date32(), len(rows)))
    last = declared.last_of_each_key(rows, table)
    if len(last) < len(rows):
        first = pc.index(pc.is_in(pa.arange(0, len(rows)), last), False).as_py()
        column, value = table.key[0], rows[table.key[0]][first]
        names = [
            file.path for file, part in zip(files, parts, strict=True) if pc.index(part[column], value).as_py() >= 0
        ]
        key = (
            "a key"
            if set(table.key) & set(table.personal)
            else ", ".join(f"{c} {rows[c][first]}" for c in table.key[:-1])
        )
        raise Blocked(
            f"{' and '.join(names)}: {key} is there twice. Keep one row; a corrected file takes the old one's name."
        )
    return rows


def _tombstones(table: Table, observed_at: datetime, keys: list[str]) -> Spool:
    spool = Spool(table.columns, set())
    declared.add_rows(
        spool, table, None, pa.Table.from_pylist(list(map(json.loads, keys))), observed_at, [], is_deleted=True
    )
    return spool
