"""Lands dropped files. A day's files are that day's rows, so a corrected file replaces what the earlier one gave."""

import io
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from hashlib import sha256
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from daybook.core.days import Days
from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, scalar, sql
from daybook.core.site import Site
from daybook.core.sources import FILE_DATE, FILE_ROW, FileSource, FileTable
from daybook.extract import declared
from daybook.extract.files.drops import Drop, File
from daybook.extract.landing import Landing
from daybook.extract.protocol import Keys, Request
from daybook.extract.spool import Spool
from daybook.extract.text import money
from daybook.lake import arrow, paths
from daybook.ledger import loads


class FileExtractor:
    """The Extractor of dropped files. Ahead of `land`, each file may be staged by a task of its own."""

    def __init__(self, site: Site, source: FileSource) -> None:
        self.site = site
        self.source = source
        self.drops = {name: Drop(site, source, table) for name, table in source.tables.items()}

    def stale_days(self, db: Connection, published: Collection[date]) -> set[date]:
        return declared.blocked_days(db, self.source) | self._corrected_days(db, published)

    def has_more_to_read(self, db: Connection) -> bool:
        return False

    def land(self, request: Request) -> str:
        """Every file is read before anything is written, so a bad one lands nothing."""
        observed_at = declared.observe(self.site)
        staged = self.site.lake.etags(f"{paths.STAGED}{self.source.name}/")
        read: list[_ReadDay] = []
        notes: list[str] = []
        for name, drop in self.drops.items():
            spool = Spool(drop.table.columns)
            for day, files in drop.files(request.days_of(name)).items():
                if files:
                    parts = [self._rows(file, staged) for file in files]
                    _require_one_currency(files, parts)
                    if not request.is_again:
                        self._require_none_emptied(drop.table, day, files, parts)
                    keyed = _numbered if drop.table.is_numbered else _one_row_a_key
                    rows = keyed(drop.table, day, files, parts)
                    declared.add_rows(spool, drop.table, day, rows, observed_at, request.erased.get(name, []))
                read.append(_ReadDay(drop.table, day, files, spool))
            notes += declared.empty_columns(drop.table, spool)

        landed = sum(self._land_day(each, observed_at, request.is_scheduled) for each in read)
        used = [file for each in read for file in each.files]
        for path in staged.keys() & map(self._staged_path, used):
            self.site.lake.delete(path)
        return "\n".join([f"{landed:,} rows from {len(used):,} files", *notes])

    def reconcile(self, loaded: set[date], erased: Keys) -> str:
        with self.site.warehouse() as db:
            corrected = self._corrected_days(db, loaded)
        return self.land(Request(sorted(corrected), erased=erased))

    def examine(self) -> None:
        return None

    def lineage_name(self, table: str) -> tuple[str, str]:
        return "files", f"{self.source.name}.{table}"

    def list_files(self, days: Collection[date]) -> list[File]:
        return [file for drop in self.drops.values() for files in drop.files(days).values() for file in files]

    def stage(self, file: File) -> str:
        """Check one file and convert it, so that a day's files are read side by side."""
        rows = self.drops[file.table].read(file)
        converted = io.BytesIO()
        pq.write_table(rows, converted)
        self.site.lake.write(self._staged_path(file), converted.getvalue())
        return f"{file.path}: {len(rows):,} rows"

    def _staged_path(self, file: File) -> str:
        """A file that was converted under another declaration of its table is not found here."""
        declaration = f"{self.source.timezone} {self.source.tables[file.table]!r}"
        digest = sha256(declaration.encode()).hexdigest()[:16]
        return f"{paths.STAGED}{self.source.name}/{file.table}/{file.version}-{digest}.parquet"

    def _rows(self, file: File, staged: Collection[str]) -> pa.Table:
        path = self._staged_path(file)
        if path in staged:
            return pq.read_table(io.BytesIO(self.site.lake.read(path)))
        return self.drops[file.table].read(file)

    def _require_none_emptied(self, table: FileTable, day: date, files: list[File], parts: list[pa.Table]) -> None:
        """An export that has failed often leaves an empty file in the place of the full one."""
        if all(map(len, parts)):
            return
        with self.site.warehouse() as db:
            read = loads.files_read(db, table).get(day, [])
            count = sql("select count(*) from {raw} where _day = {day}", raw=table.raw, day=day)
            earlier = scalar(db, count) if read else 0
        emptied = [file for file, part in zip(files, parts, strict=True) if not len(part) and file.version not in read]
        if emptied and earlier > sum(map(len, parts)):
            again = Days(day, day).command(table.source)
            raise Blocked(
                f"{emptied[0].path} has no rows, and {day} had {earlier:,}. Nothing was deleted."
                f" Put the full file back, or if those rows are really gone:  {again} --reextract"
            )

    def _land_day(self, read: "_ReadDay", observed_at: datetime, is_scheduled: bool) -> int:
        landing = Landing(self.site, read.table, observed_at, is_scheduled, [file.version for file in read.files])
        # With no file at all, the drop has more likely expired than been corrected to nothing.
        tombstones = partial(declared.tombstones, read.table, observed_at) if read.files else None
        return landing.days([read.day], read.spool, tombstones)

    def _corrected_days(self, db: Connection, days: Collection[date]) -> set[date]:
        """The days with a file that is new or changed since they were last read. An expired file is no change."""
        corrected = set()
        for drop in self.drops.values():
            read = loads.files_read(db, drop.table)
            for day, files in drop.files(days).items():
                if any(file.version not in read.get(day, ()) for file in files):
                    corrected.add(day)
        return corrected


@dataclass(frozen=True)
class _ReadDay:
    """One table's files of one day, whose rows wait in the spool."""

    table: FileTable
    day: date
    files: list[File]
    spool: Spool


def _require_one_currency(files: list[File], parts: list[pa.Table]) -> None:
    first: dict[str, tuple[str, File]] = {}
    for file, part in zip(files, parts, strict=True):
        for column, currency in money.currencies_of(part).items():
            earlier, other = first.setdefault(column, (currency, file))
            if currency != earlier:
                raise Blocked(
                    f"{column} is in {earlier} in {other.path}, and in {currency} in {file.path}."
                    " Put the currency in its own column, or declare a table for each currency."
                )


def _numbered(table: FileTable, day: date, files: list[File], parts: list[pa.Table]) -> pa.Table:
    """Equal lines are rows of their own. But two equal files are one that was dropped twice."""
    for (file, part), (other, other_part) in combinations(zip(files, parts, strict=True), 2):
        if len(part) and part.equals(other_part):
            raise Blocked(f"{file.path} and {other.path} have the same rows, which would count twice. Remove one.")
    rows = pa.concat_tables(parts)
    rows = rows.append_column(FILE_ROW, pa.arange(1, len(rows) + 1))
    return rows.append_column(FILE_DATE, arrow.constant(day, pa.date32(), len(rows)))


def _one_row_a_key(table: FileTable, day: date, files: list[File], parts: list[pa.Table]) -> pa.Table:
    rows = pa.concat_tables(parts)
    rows = rows.append_column(FILE_DATE, arrow.constant(day, pa.date32(), len(rows)))
    last = declared.last_of_each_key(rows, table)
    if len(last) == len(rows):
        return rows

    repeated = pc.index(pc.is_in(pa.arange(0, len(rows)), last), False).as_py()
    column = table.key[0]
    value = rows[column][repeated]
    holders = [file.path for file, part in zip(files, parts, strict=True) if pc.index(part[column], value).as_py() >= 0]
    key = (
        "a key" if table.has_personal_key else ", ".join(f"{name} {rows[name][repeated]}" for name in table.key_in_file)
    )
    raise Blocked(
        f"{' and '.join(holders)}: {key} is there twice. A corrected file takes the old one's name."
        f" If both rows are right, list another `key` in include/sources/{table.source}.yml, or none."
    )
