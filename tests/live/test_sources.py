"""Sources other than the shop, under the live scheduler."""

import json

import pytest

from tests.support.project import ROOT, add_example


@pytest.mark.long
def test_dropped_files_are_read_by_a_task_each(live):
    add_example(live.home, "files")
    live.reparse("bank_daily", lambda tasks: "read_file" in tasks)
    lake = live.store("s3://raw/_drop/payouts/2026-03-01")
    lake.write("a.csv", (ROOT / "examples/files/payouts.csv").read_bytes())
    lake.write("b.jsonl", json.dumps({"payout_id": "19", "amount": 1, "paid_on": None}).encode())
    lake.write("_SUCCESS", b"")
    output = live.sh("daybook run 2026-03-01 --source bank")
    assert output.count("✓ read_file") == 2
    assert live.warehouse("select count(*) from staging.stg_bank__payouts") == [(3,)]
