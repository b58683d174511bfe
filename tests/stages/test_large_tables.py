"""The ways that only large tables take, here with their thresholds lowered."""

import io
import random

import pytest

from daybook.core import s3, s3_parts
from daybook.operations.restore import restore
from daybook.publish import first_rows

SMALLEST_PART = 5 << 20


def unfinished_uploads(lake):
    return lake.client.list_multipart_uploads(Bucket=lake.bucket, Prefix=lake.prefix).get("Uploads", [])


def test_an_object_that_is_written_in_parts_is_whole_and_keeps_its_condition(world, monkeypatch):
    monkeypatch.setattr(s3, "ONE_REQUEST_BYTES", SMALLEST_PART)
    monkeypatch.setattr(s3_parts, "PART_BYTES", SMALLEST_PART)
    lake = world.site.lake
    first, second = (random.Random(seed).randbytes(2 * SMALLEST_PART + 1) for seed in (1, 2))
    assert lake.replace("large", io.BytesIO(first), etag=None)
    assert not lake.replace("large", io.BytesIO(second), etag=None)
    assert not lake.replace("large", io.BytesIO(second), etag='"other"')
    copy = io.BytesIO()
    etag = lake.download("large", copy)
    assert (copy.getvalue() == first, lake.etags("large")) == (True, {"large": etag})
    assert lake.replace("large", io.BytesIO(second), etag)
    assert lake.read("large") == second
    assert not unfinished_uploads(lake)


def test_the_parts_of_a_killed_writer_go_with_the_old_versions(world):
    lake = world.site.lake
    lake.client.create_multipart_upload(**lake.address("shop/customers/dt=2026-03-01/data.parquet"))
    assert unfinished_uploads(lake)
    lake.delete_old_versions("shop/customers/")
    assert not unfinished_uploads(lake)


@pytest.mark.long
def test_a_first_publication_that_is_copied_on_the_side_is_restored_exactly(world, monkeypatch):
    monkeypatch.setattr(first_rows, "MANY_ROWS", 1)
    world.order(1, 1, region='a "b", (c)\\\n é')
    world.order(2, 1, region="")
    world.order(3, 1, region=None)
    world.run(1)
    published = world.orders("region, amount, order_date")
    world.lose_warehouse()
    restore(world.site)
    assert (len(published), world.orders("region, amount, order_date")) == (3, published)
