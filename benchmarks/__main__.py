"""`make bench` runs every case, `make bench CASE=ingest` one. Figures are merged into .daybook/bench.json."""

import json
import os
import sys
from pathlib import Path

from benchmarks import ingest, mysql, past, scheduled, sources, today
from daybook.stack.environment import QUIET

CASES = {
    "ingest": ingest.against_peers,
    "scale": ingest.at_ten_times,
    "mysql": mysql.against_dlt,
    "sources": sources.each_kind,
    "api_memory": sources.memory_of_an_api,
    "past": past.each_size,
    "log": today.the_log,
    "refreshes": today.storage_of_refreshes,
    **scheduled.CASES,
}
RESULTS = Path(".daybook/bench.json").resolve()


def main(names: list[str]) -> None:
    # A ratio's name selects the case that measures it.
    chosen = {
        next((case for case in sorted(CASES, key=len, reverse=True) if name.startswith(case)), None) for name in names
    }
    if None in chosen:
        sys.exit(f"CASE must be one of: {', '.join(CASES)}.")
    for name in [name for name in os.environ if name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_"))]:
        del os.environ[name]
    os.environ.update(QUIET)
    with scheduled.Bench() as bench:
        for name, case in CASES.items():
            if name in chosen or not names:
                print(f"== {name}", flush=True)
                figures = {
                    key: round(value, 2) for key, value in (case(bench) if name in scheduled.CASES else case()).items()
                }
                print(*(f"{key:42}{value:>10,}" for key, value in figures.items()), sep="\n", flush=True)
                earlier = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
                RESULTS.write_text(json.dumps(earlier | figures, indent=2) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
