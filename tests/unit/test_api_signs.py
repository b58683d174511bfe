"""What real APIs say beside their records."""

import pytest

from daybook.extract.http import signs


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"code": 500, "msg": "internal error"}, "code"),
        ({"statusCode": 429}, "statusCode"),
        ({"errcode": 40001, "errmsg": "invalid credential"}, "errcode"),
        ({"status": "OVER_QUERY_LIMIT"}, "status"),
        ({"meta": {"error": "x"}}, "meta.error"),
        ({"hasError": True}, "hasError"),
        ({"errcode": 0, "errmsg": "ok", "code": 200, "status": "ZERO_RESULTS", "errors": []}, None),
        ({"filters": {"status": "failed"}}, None),
    ],
)
def test_an_error_is_told_from_an_empty_day(body, field):
    assert signs.error_in(body, has_records=False) == field


@pytest.mark.parametrize(
    ("body", "headers", "field"),
    [
        ({"isLast": False}, {}, "isLast"),
        ({"end_of_stream": False}, {}, "end_of_stream"),
        ({"links": [{"rel": "next", "href": "/x"}]}, {}, "links"),
        ({"cursor": "abc"}, {}, "cursor"),
        ({"LastEvaluatedKey": {"id": 10}}, {}, "LastEvaluatedKey"),
        ({}, {"x-ms-continuation": "abc"}, "x-ms-continuation"),
        ({"cursor": "asked", "offset": 20, "links": [{"rel": "self", "href": "/x"}]}, {"X-Next-Page": ""}, None),
        ({"isLast": True, "cursor": "abc"}, {}, None),
    ],
)
def test_a_page_that_says_there_is_more_is_told_from_the_last(body, headers, field):
    assert signs.more_in(body, headers, {}, has_records=True, asked="/rows?cursor=asked") == ([field] if field else [])


@pytest.mark.parametrize(
    ("body", "path", "fields"),
    [
        ({"paging": {"after": "abc"}}, "pagin.after", ["paging.after"]),
        ({"scroll_id": "abc"}, "scrol_id", ["scroll_id"]),
        ({"paging": {"after": None}}, "$.paging.after", []),
        ({"prev_cursor": "abc"}, "next_cursor", []),
    ],
)
def test_a_mistyped_path_is_told_from_the_end(body, path, fields):
    assert signs.likely_meant(body, path) == fields
