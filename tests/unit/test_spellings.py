"""Numbers and times, written in each way that people write them, come back as they were."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from daybook.core.file_forms import Spelling
from daybook.extract.text.columns import to_types
from daybook.extract.text.texts import BadInput, Texts

MONEY = pa.decimal128(18, 4)
INSTANT = pa.timestamp("us", "UTC")
seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
amounts = st.lists(st.decimals(-(10**11), 10**11, places=2), min_size=1, max_size=4)
instants = st.lists(
    st.datetimes(datetime(2002, 1, 1), datetime(2030, 1, 1)).map(lambda at: at.replace(microsecond=0, tzinfo=UTC)),  # noqa: DTZ001
    min_size=1,
    max_size=4,
)
EAST = timezone(timedelta(hours=5, minutes=30))


def read(texts, type_, **spelling):
    table = to_types(Texts({"it": pa.array(texts)}), {"it": type_}, [], ZoneInfo("UTC"), Spelling(**spelling))
    return table["it"].to_pylist()


@pytest.mark.parametrize("style", ["standard", "accounting"])
@pytest.mark.parametrize(
    ("locale", "currency"),
    [
        ("en_US", "USD"),
        ("de_DE", "EUR"),
        ("fr_FR", "EUR"),
        ("de_AT", "CHF"),
        ("en_IN", "INR"),
        ("sv_SE", "SEK"),
        ("pt_BR", "BRL"),
        ("nl_NL", "EUR"),
    ],
)
@seeded
@given(values=amounts)
def test_money_in_any_locale(locale, currency, style, values):
    assert read([format_currency(each, currency, locale=locale, format_type=style) for each in values], MONEY) == values


@seeded
@given(values=amounts)
def test_a_floats_noise_is_dropped(values):
    assert read([repr(float(each) * 3 / 3 + 0.1 - 0.1) for each in values], MONEY) == values


@pytest.mark.parametrize(
    "write",
    [
        lambda at: at.astimezone(EAST).isoformat(),
        lambda at: f"{at.astimezone(EAST):%a %b %d %Y %H:%M:%S GMT%z} (India Standard Time)",
        lambda at: f"{at - timedelta(hours=8):%Y-%m-%d %H:%M:%S} UTC-8",
        lambda at: f"{at:%a, %d %b %Y %H:%M:%S} GMT",
        lambda at: f"{at:%B %-d, %Y %-I:%M:%S %p}",
        lambda at: f"{at:%d.%m.%Y %H:%M:%S}",
        lambda at: f"{at:%d-%b-%y %H:%M:%S}",
        lambda at: f"{at:%Y/%m/%d %H:%M:%S}",
        lambda at: f"{at:%Y%m%d%H%M%S}",
        lambda at: at.ctime(),
        lambda at: str(int(at.timestamp())),
        lambda at: str(int(at.timestamp()) * 1000),
    ],
)
@seeded
@given(values=instants)
def test_times_that_leave_no_doubt(write, values):
    assert read(list(map(write, values)), INSTANT) == values


@pytest.mark.parametrize(("order", "format_"), [("dmy", "%d/%m/%y"), ("mdy", "%-m/%-d/%Y"), ("ymd", "%y/%m/%d")])
@seeded
@given(values=instants)
def test_dates_in_digits_are_right_or_refused_and_right_once_declared(order, format_, values):
    days = [each.date() for each in values]
    texts = [format(each, format_) for each in days]
    assert read(texts, pa.date32(), date_order=order) == read(texts, pa.date32(), formats={"it": format_}) == days
    try:
        found = read(texts, pa.date32())
    except BadInput as error:
        found = str(error)
    assert found == days or "Set `date_order`" in found


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["20.25-", "(1.5)", "\u22123", " $-   ", "-$4", "NULL"], ["-20.25", "-1.5", "-3", "0", "-4", None]),
        (["CHF 1'200.50", "CHF-1\u2019000"], ["1200.5", "-1000"]),
        (["12,-", "13,50", "-4,\u2013"], ["12", "13.5", "-4"]),
        (["Rs.100", "Rs. 4,53,375.50"], ["100", "453375.5"]),
    ],
)
def test_other_ways_of_writing_an_amount(texts, expected):
    assert read(texts, MONEY) == [each and Decimal(each) for each in expected]


@pytest.mark.parametrize(("ending", "written"), [(" %Z", " UTC"), ("Z", "Z")])
def test_a_declared_format_keeps_the_zone_that_it_names(ending, written):
    texts = Texts({"it": pa.array([f"01/Jan/2027:23:30{written}"])})
    spelling = Spelling(formats={"it": f"%d/%b/%Y:%H:%M{ending}"})
    table = to_types(texts, {"it": INSTANT}, [], ZoneInfo("Europe/Berlin"), spelling)
    assert table["it"].to_pylist() == [datetime(2027, 1, 1, 23, 30, tzinfo=UTC)]


def test_credits_and_debits_need_to_be_told_which_is_negative():
    assert read(["5.00 DR", "7.00CR"], MONEY, negative="DR") == [-5, 7]


@pytest.mark.parametrize(
    ("texts", "type_", "cause"),
    [
        (["$1", "€1"], MONEY, "is in €, and earlier rows are in"),
        (["5.00 DR"], MONEY, "Set `negative`"),
        (["1.00005"], MONEY, r"does not fit numeric\(18,4\)"),
        (["1.23456789012345"], MONEY, "does not fit"),
        (["12%"], MONEY, "not a number"),
        (["5 M€"], MONEY, "not a number"),
        (["Rp 15.000"], MONEY, "Set `decimal`"),
        (["1.000"], pa.int64(), "Set `decimal`"),
        (["5 MIO"], MONEY, "not a number"),
        (["(-5)"], MONEY, "not a number"),
        (["26/03/13", "26/03/14"], pa.date32(), "Set `date_order` to dmy or ymd"),
        (["2026-03-01-08.21.36"], INSTANT, "Declare its format"),
        (["2026-03-01 12:00 CST"], INSTANT, "Declare its format"),
        (["1772366400", "1772366400000"], INSTANT, "more than one way"),
        (["46082"], pa.date32(), "Declare its format"),
    ],
)
def test_what_is_in_doubt_is_refused(texts, type_, cause):
    with pytest.raises(BadInput, match=cause):
        read(texts, type_)
