"""The extractor of each kind of source."""

from collections.abc import Callable
from typing import Any

from daybook.core import extras
from daybook.core.site import Site
from daybook.core.sources import FileSource, HttpSource, MySqlSource, PostgresSource, Source
from daybook.extract.files.extractor import FileExtractor
from daybook.extract.http.extractor import HttpExtractor
from daybook.extract.postgres.extractor import PostgresExtractor
from daybook.extract.protocol import Extractor


def _mysql(site: Site, source: MySqlSource) -> Extractor:
    extras.require("mysql")
    from daybook.extract.mysql.extractor import MySqlExtractor

    return MySqlExtractor(site, source)


EXTRACTORS: dict[type[Source], Callable[[Site, Any], Extractor]] = {
    PostgresSource: PostgresExtractor,
    MySqlSource: _mysql,
    HttpSource: HttpExtractor,
    FileSource: FileExtractor,
}


def extractor_of(site: Site, source: Source) -> Extractor:
    return EXTRACTORS[type(source)](site, source)
