"""`make bench` runs the main cases, `make bench CASE=ingest` any one. Figures are merged into .daybook/bench.json."""

import json
import os
import sys
import time
from pathlib import Path

from benchmarks import commands, growth, ingest, mysql, past, race, sources, stock, today, wide
from daybook.stack.environment import QUIET

MAIN = {
    "sqlmesh": race.against_sqlmesh,
    "ingest": ingest.against_peers,
    "reconcile": ingest.reconciliation,
    "reread": ingest.rereading,
    "wide": wide.against_dbt,
    "day_at_10x": growth.at_ten_times,
}
# With these, a run would take hours.
MORE = {
    "commands": commands.each_size,
    "scale": ingest.at_ten_times,
    "mysql": mysql.against_dlt,
    "sources": sources.each_kind,
    "api_memory": sources.memory_of_an_api,
    "past": past.each_size,
    "log": today.the_log,
    "refreshes": today.storage_of_refreshes,
    "cosmos": stock.against_cosmos,
}
CASES = MAIN | MORE
RESULTS = Path(".daybook/bench.json").resolve()


def main(names: list[str]) -> None:
    if set(names) - {*CASES, "all"}:
        sys.exit(f"CASE must be `all`, or some of: {', '.join(CASES)}.")
    for name in [name for name in os.environ if name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_"))]:
        del os.environ[name]
    os.environ.update(QUIET)
    for name in CASES if "all" in names else names or MAIN:
        print(f"== {name}", flush=True)
        started = time.monotonic()
        figures = {key: round(value, 2) for key, value in CASES[name]().items()}
        print(*(f"{key:42}{value:>10,}" for key, value in figures.items()), sep="\n")
        print(f"This case took {(time.monotonic() - started) / 60:.1f} minutes.", flush=True)
        earlier = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(earlier | figures, indent=2) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
