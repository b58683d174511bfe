"""Finds a table's dropped files, and reads one of them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from hashlib import sha256
from os.path import commonprefix

import pyarrow as pa

from daybook.core.errors import Blocked, NotYet
from daybook.core.s3 import split_url
from daybook.core.site import Site
from daybook.core.sources import FileSource, FileTable
from daybook.extract import declared
from daybook.extract.files.reader import MAX_BYTES, read_file

# Markers, hidden files and editors' lock files are not data.
NOT_DATA = ("_", ".", "~")


@dataclass(frozen=True)
class File:
    """One dropped file, as it was when it was listed."""

    table: str
    path: str
    etag: str

    @property
    def version(self) -> str:
        return sha256(f"{self.path} {self.etag}".encode()).hexdigest()[:16]


class Drop:
    """The place where one table's files are dropped."""

    def __init__(self, site: Site, source: FileSource, table: FileTable) -> None:
        bucket, self.pattern = split_url(table.path)
        self.store = site.store(f"s3://{bucket}", source.connection)
        self.table = table
        self.zone = source.timezone or site.settings.timezone

    def files(self, days: Collection[date]) -> dict[date, list[File]]:
        if not days:
            return {}
        patterns = {day: self.pattern.replace("{day}", str(day)) for day in days}
        prefix = commonprefix([pattern.partition("*")[0] for pattern in patterns.values()])  # noqa: RUF071
        listed = [
            File(self.table.name, path, etag) for path, etag in self.store.etags(prefix).items() if _is_data(path)
        ]
        return {
            day: [file for file in listed if str(day) in file.path and fnmatchcase(file.path.lower(), pattern.lower())]
            for day, pattern in patterns.items()
        }

    def read(self, file: File) -> pa.Table:
        url = f"{self.store.url}/{file.path}"
        response = self.store.client.get_object(**self.store.address(file.path))
        if response["ETag"] != file.etag:
            raise NotYet(f"{url} changed while it was being read.")
        if response["ContentLength"] > MAX_BYTES:
            raise Blocked(f"{url}: it is over 1 GiB. Split it.")
        table = self.table
        added = set(table.key) - set(table.key_in_file)
        types = {name: type_ for name, type_ in declared.arrow_types(table).items() if name not in added}
        data = response["Body"].read()
        return read_file(url, data, types, table.key_in_file, self.zone, table.spelling, table.personal, layout=table)


def _is_data(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(name) and not name.startswith(NOT_DATA)
