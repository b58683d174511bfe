"""Files as people save them."""

import gzip
import io
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from daybook.core.errors import Blocked
from daybook.core.sources import Spelling
from daybook.extract.files.reader import read_file

TYPES = {"payout_id": pa.string(), "amount": pa.decimal128(18, 4), "paid_on": pa.date32()}
ROWS = [("00017", Decimal("1234.5"), date(2026, 3, 13)), ("00018", Decimal("-20.25"), date(2026, 3, 1))]
HEADER = "payout_id,amount,paid_on\n"


def read(data, name="a.csv", types=TYPES, **spelling):
    data = data.encode() if isinstance(data, str) else data
    table = read_file(name, data, types, list(types)[:1], ZoneInfo("Europe/Berlin"), Spelling(**spelling))
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "00017,1234.5,2026-03-13\n00018,-20.25,2026-03-01",
        (
            "\ufeffPayouts, March\r\n\r\nPayout ID;AMOUNT;Paid on\r\n00017;1.234,50;13.03.2026\r\n;;\r\n"
            "00018;-20,25;01.03.2026\r\n\r\n"
        ),
        'note\tpaid_on\tpayout_id\tamount\n"a\nb"\t3/13/2026\t00017\t"1,234.50"\n\t3/1/26\t00018\t -20.25 \n',
        HEADER + '00017,"1234,5",13 March 2026\n00018,"-20,25",2026/03/01\n',
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(text):
    assert read(text) == read(gzip.compress(text.encode()), "A.CSV.GZ") == ROWS


def test_json_lines_and_parquet_read_the_same_and_keep_every_digit():
    lines = (
        '{"payout_id": "00017", "amount": 1234.5, "paid_on": "2026-03-13"}\n\n'
        '{"PayoutId": "00018", "amount": "-20.25", "paid_on": "2026-03-01"}'
    )
    file = io.BytesIO()
    pq.write_table(pa.table(dict(zip(TYPES, zip(*ROWS, strict=True), strict=True))), file)
    assert read(lines, "a.jsonl") == read(file.getvalue(), "a.parquet") == ROWS
    exact = read('{"payout_id": 1, "amount": 99999999999999.9999, "paid_on": null}', "a.jsonl")
    assert exact == [("1", Decimal("99999999999999.9999"), None)]


def test_a_time_without_an_offset_is_in_the_stated_zone():
    rows = read("at\n2026-07-01 12:00\n2026-07-01T12:00:00Z\n", types={"at": pa.timestamp("us", "UTC")})
    assert rows == [(datetime(2026, 7, 1, hour, tzinfo=UTC),) for hour in (10, 12)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1,5,01/02/2026\n", "line 2: paid_on is '01/02/2026', which may start with the day or the month"),
        (HEADER + "1,5,13/02/2026\n2,5,02/13/2026\n", "line 3: .* the other way round"),
        (
            "payout_id;amount;paid_on\n1;1.234;2026-03-01\n",
            "line 2: amount is '1.234', which may have thousands or decimals",
        ),
        (HEADER + "\n1,0.00001,2026-03-01\n", "line 3: .* does not fit"),
        (HEADER + "1,five,2026-03-01\n", "line 2: amount is 'five', which is not a number"),
        (HEADER + "1,5,March 2026\n", "line 2: .* not a whole date"),
        (HEADER + "1,1,234.50,2026-03-01\n", "line 2: it has 4 values"),
        (HEADER + "1,5,2026-03-01\n2,7.5,2026-03-01\nGrand Total:,12.5,\n", "line 4: it is a total"),
        (HEADER + "1,5,\nUK total,5,\n2,7,\n3,1,\nDE total,8,\n", "line 3: it is a total"),
        (HEADER + ",5,2026-03-01\n", "line 2: payout_id is empty"),
        (HEADER + '"1,5,2026-03-01\n', "line 2: its quotes"),
        ("payout_id,paid_on\n", "line 1: there is no column amount"),
        ("", "is a header"),
        (HEADER.encode() + b"caf\xe9,5,2026-03-01\n", "line 2: it is not UTF-8"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_refused_with_its_file_line_and_cause(text, cause):
    with pytest.raises(Blocked, match=rf"^a\.csv.*{cause}"):
        read(text)


def test_a_key_that_only_sounds_like_a_total_is_a_row():
    text = HEADER + "North,5,\nSummer,12,\nTotal Care,7,\n"
    assert [row[:2] for row in read(text)] == [("North", 5), ("Summer", 12), ("Total Care", 7)]


def test_a_setting_settles_what_the_file_leaves_in_doubt():
    text = "payout_id;amount;paid_on\n1;1.234;01/02/2026\n"
    assert read(text, decimal=",", date_order="dmy") == [("1", 1234, date(2026, 2, 1))]
