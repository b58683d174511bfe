"""Files as people save them."""

import gzip
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from daybook.core.errors import Blocked
from daybook.core.file_forms import Layout, Spelling
from daybook.extract.files.reader import read_file
from daybook.operations.onboarding import samples

TYPES = {"payout_id": pa.string(), "amount": pa.decimal128(18, 4), "paid_on": pa.date32()}
ROWS = [("00017", Decimal("1234.5"), date(2026, 3, 13)), ("00018", Decimal("-20.25"), date(2026, 3, 1))]
HEADER = "payout_id,amount,paid_on\n"


def read(data, name="a.csv", types=TYPES, layout=None, **spelling):
    data = data.encode() if isinstance(data, str) else data
    table = read_file(
        name, data, types, list(types)[:1], ZoneInfo("Europe/Berlin"), Spelling(**spelling), layout=layout
    )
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
        (HEADER + "a,10,\nb,20,\n2 rows,30,\n", "line 4: it is a total"),
        (HEADER + "Opening balance,100,\na,10,\n", "line 2: it is a total or a balance"),
        (HEADER + "1,1,\n2,2,\n3,4,\nYhteensä,7,\n", "line 5: it is a total"),
        ("payout_id,paid_on,amount,\na,,1,234.50,\nb,,20,\n", "line 2: it has 5 values"),
        ("payout_id,paid_on,amount,fee,note\na,,1,234.50,3,\nb,,20,1,\n", "line 2: it has 6 values"),
        (HEADER + "6.63424E+12,5,\n", "line 2: .* has lost digits"),
        ("Payout ID,PAYOUT-ID,amount,paid_on\n", "both 'Payout ID' and 'PAYOUT-ID'"),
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


def workbook(*rows, **formats):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    sheet = book.create_sheet("March")
    for row in rows:
        sheet.append(row)
    for cell, format_ in formats.items():
        sheet[cell].number_format = format_
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_workbook_a_json_list_and_other_encodings_read_the_same():
    rows = [("Payouts",), (), tuple(TYPES), (17, 1234.5, date(2026, 3, 13)), ("00018", "-20,25", "2026-03-01")]
    listed = json.dumps([dict(zip(TYPES, row, strict=True)) for row in ROWS], default=str, indent=1)
    text = "Währung;payout_id;amount;paid_on\n€;00017;1234,5;13.03.2026\n€;00018;-20,25;1.3.2026\n"
    assert read(workbook(*rows, A4="00000"), "a.xlsx") == read(listed, "a.json") == ROWS
    assert read(text.encode("utf-16")) == read(text.encode("cp1252"), layout=Layout(encoding="windows-1252")) == ROWS


def test_a_typed_number_is_not_read_by_a_spelling():
    assert read('{"payout_id": "1", "amount": 1.234}', "a.json", decimal=",") == [("1", Decimal("1.234"), None)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("a", "=1+1", None), "a formula has no result"),
        (("a", "#REF!", None), "not a number"),
        ((4111111111111111111, 1, None), "has lost digits"),
    ],
)
def test_a_cell_that_holds_no_true_value_is_refused(row, cause):
    with pytest.raises(Blocked, match=f"line 2: .*{cause}"):
        read(workbook(tuple(TYPES), row), "a.xlsx")


def test_a_layout_gives_the_header_and_the_rows_to_skip_and_to_keep():
    text = 'Opening balance;100\n="00017";1234,5;13.03.2026\nSubtotal;1;\nPrinted on Monday\n'
    layout = Layout(header=list(TYPES), skip=["opening balance", "Printed *"], keep=["Subtotal"])
    assert read(text, layout=layout) == [ROWS[0], ("Subtotal", 1, None)]


def test_an_exact_name_wins_and_a_row_may_end_early():
    assert read("Amount %,_payout_id,payout_id,amount,paid_on\n19,x,a,5,\n19,y,b,7\n") == [
        ("a", 5, None),
        ("b", 7, None),
    ]


def test_a_sample_gives_a_declaration(tmp_path):
    sample = tmp_path / "Payouts_2026-03.csv"
    sample.write_text("March\nPayout ID;Net amount;Paid on;E-mail;Done\n0017;1.234,50 €;13.03.2026;a@example.com;yes\n")
    choice = samples.choose(sample, "bank", "s3://drop/{day}/*", ZoneInfo("UTC"), Spelling(), Layout())
    assert (choice.name, choice.entry["key"], choice.entry["personal"]) == ("payouts", ["Payout ID"], ["E-mail"])
    assert list(choice.entry["columns"].values()) == ["text", "numeric(18,4)", "date", "text", "boolean"]


def keyless(text, **layout):
    types = {"name": pa.string(), "amount": pa.decimal128(18, 4)}
    table = read_file("a.csv", text.encode(), types, [], ZoneInfo("UTC"), Spelling(), layout=Layout(**layout))
    return table["amount"].to_pylist()


def test_a_star_skips_no_row_that_only_starts_alike_or_has_such_a_remark():
    text = "name,amount,memo\na,1,x\nTotalEnergies,50,fuel\nb,2,total refund\nTotal EUR,53,\n"
    assert keyless(text, skip=["Total*"]) == [1, 50, 2]


@pytest.mark.parametrize("rows", ["Solde initial,100\na,1\n", "a,1\nb,2\nSaldo,3\n", "a,1\nb,2\n,3\nc,4\nd,5\n,9\n"])
def test_other_summaries_are_refused(rows):
    with pytest.raises(Blocked, match="total"):
        keyless(f"name,amount\n{rows}")


@pytest.mark.parametrize(("declared", "found"), [("Amount ($)", "Amount (€)"), ("काम", "कम")])
def test_another_currency_or_another_word_is_another_column(declared, found):
    with pytest.raises(Blocked, match="there is no column"):
        read(f"id,{found}\na,1\n", types={"id": pa.string(), declared: pa.int64()})
