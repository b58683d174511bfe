from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from daybook.core.days import Days, days_of_run, gaps, midnight, ranges, with_missed
from daybook.core.errors import Refused
from daybook.core.settings import load_settings
from tests.support.project import ROOT
from tests.support.shop import day

NOW = datetime(2026, 3, 31, 12, tzinfo=UTC)


def settings(zone="UTC"):
    return load_settings(home=ROOT, start_date=day(1), timezone=zone)


@pytest.mark.parametrize(("zone", "expected"), [("UTC", 7), ("Asia/Tokyo", 8), ("America/Los_Angeles", 7)])
def test_the_logical_date_is_read_in_the_business_zone(zone, expected):
    logical = datetime(2026, 3, 7, 20, tzinfo=UTC)
    assert days_of_run(settings(zone), {}, logical, NOW) == Days(day(expected), day(expected))


def test_params_come_before_the_logical_date():
    params = {"business_date": "2026-03-02", "end_date": "2026-03-04"}
    assert days_of_run(settings(), params, NOW, NOW) == Days(day(2), day(4))


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({}, "no day"),
        ({"business_date": "03/02/2026"}, "YYYY-MM-DD"),
        ({"business_date": "2026-02-28"}, "before start_date"),
        ({"business_date": "2026-03-31"}, "has not ended"),
        ({"business_date": "2026-03-05", "end_date": "2026-03-04"}, "before the first"),
    ],
)
def test_a_run_without_a_finished_day_is_refused(params, cause):
    with pytest.raises(Refused, match=cause):
        days_of_run(settings(), params, None, NOW)


@pytest.mark.parametrize(
    ("zone", "changed", "hours"),
    [
        ("Europe/London", date(2026, 3, 29), 23),
        ("Europe/London", date(2026, 10, 25), 25),
        ("America/Santiago", date(2026, 9, 6), 23),
    ],
)
def test_a_clock_change_makes_a_short_or_long_day(zone, changed, hours):
    length = midnight(changed + timedelta(days=1), ZoneInfo(zone)) - midnight(changed, ZoneInfo(zone))
    assert length == timedelta(hours=hours)


def test_a_scheduled_run_reaches_back_over_missed_days_but_only_so_far():
    assert with_missed(settings(), Days(day(6), day(6)), {day(1), day(2), day(5)}) == Days(day(3), day(6))
    assert with_missed(settings(), Days(day(30), day(30)), {day(1)}) == Days(day(16), day(30))


def test_days_group_into_ranges():
    assert [str(each) for each in ranges(map(day, [5, 1, 2, 3]))] == ["2026-03-01 to 2026-03-03", "2026-03-05"]


def test_gaps_are_the_days_from_the_first_that_are_not_loaded():
    assert gaps(settings(), {day(2), day(5), day(9)}, until=day(6)) == [
        Days(day(1), day(1)),
        Days(day(3), day(4)),
        Days(day(6), day(6)),
    ]
