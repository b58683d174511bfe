"""The extractor of each kind of source."""

from collections.abc import Callable
from typing import Any

from daybook.core.site import Site
from daybook.core.sources import FileSource, HttpSource, MySqlSource, PostgresSource, Source
from daybook.extract.files.extractor import FileExtractor
from daybook.extract.http.extractor import HttpExtractor
from daybook.extract.mysql.extractor import MySqlExtractor
from daybook.extract.postgres.extractor import PostgresExtractor
from daybook.extract.protocol import Extractor

EXTRACTORS: dict[type[Source], Callable[[Site, Any], Extractor]] = {
    PostgresSource: PostgresExtractor,
    MySqlSource: MySqlExtractor,
    HttpSource: HttpExtractor,
    FileSource: FileExtractor,
}


def extractor_of(site: Site, source: Source) -> Extractor:
    return EXTRACTORS[type(source)](site, source)
