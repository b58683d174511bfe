"""The files in include/sources."""

import json

import pytest

from daybook.core.errors import Refused
from daybook.core.sources import KINDS, load_sources
from daybook.extract.kinds import EXTRACTORS

TABLE = {"key": ["id"], "columns": {"id": "bigint"}}
MARKER = {"drop": {"marker": "s3://drop/{day}/_SUCCESS"}}


def load(home, source, table):
    (home / "include/sources").mkdir(parents=True)
    (home / "include/sources/mine.yml").write_text(json.dumps({"tables": {"things": TABLE | table}} | source))
    return load_sources(home)["mine"]


def test_every_kind_has_an_extractor():
    assert set(KINDS.values()) == set(EXTRACTORS)


def test_a_file_source_reads_from_the_lake_and_has_the_day_in_its_key(tmp_path):
    source = load(tmp_path, {"kind": "files", "inputs": MARKER}, {"path": "s3://drop/{day}/*"})
    assert source.connection == "lake"
    assert source.tables["things"].key == ["id", "file_date"]


@pytest.mark.parametrize(
    ("source", "table", "cause"),
    [
        ({"kind": "mongo"}, {}, "`kind` must be one of postgres, mysql, http, files"),
        ({"tables": {}}, {}, "at least one table"),
        ({"url": "https://example.com"}, {}, "url: Extra inputs"),
        ({}, {"cursors": ["seen_at"]}, "seen_at must be listed under columns"),
        ({"kind": "http"}, {}, "url: Field required"),
        ({"kind": "http", "url": "https://example.com"}, {"cursors": ["id"]}, "things.cursors: Extra inputs"),
        ({"kind": "http", "url": "https://example.com"}, {"columns": {"id": "uuid"}}, "id must be numeric"),
        ({"kind": "files"}, {"path": "s3://drop/{day}/*"}, "need an input with a `marker`"),
        ({"kind": "files", "inputs": MARKER}, {"path": "s3://drop/*"}, "things: it needs a path like"),
    ],
)
def test_what_a_kind_of_source_cannot_honour_is_refused_by_name(tmp_path, source, table, cause):
    with pytest.raises(Refused, match=f"mine.yml: .*{cause}"):
        load(tmp_path, source, table)
