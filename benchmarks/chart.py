"""`python -m benchmarks.chart` draws docs/performance.svg from .daybook/bench.json."""

import json
from pathlib import Path

# Each ratio's label and target.
BARS = {
    "history_vs_sqlmesh": ("All history, against dlt and SQLMesh", 2),
    "day_vs_sqlmesh": ("A day, against dlt and SQLMesh", 3),
    "wide_day_vs_dbt": ("A day on 300 models, against dbt", 5),
    "ingest_vs_dlt": ("Ingest, against dlt", 2.5),
    "ingest_vs_apitap": ("Ingest, against apitap", 1.5),
}
LEFT = 260
UNIT = 80
ROW = 30


def draw(ratios: dict[str, float]) -> str:
    rows = []
    for number, (name, (label, target)) in enumerate(BARS.items()):
        top = 12 + number * ROW
        rows.append(
            f'<text x="{LEFT - 10}" y="{top + 15}" text-anchor="end">{label}</text>'
            f'<rect x="{LEFT}" y="{top}" width="{UNIT * ratios[name]:.0f}" height="20" fill="#7fa6dc"/>'
            f'<path d="M{LEFT + UNIT * target:.0f} {top - 3}v26" stroke="#1c2430" stroke-width="2"/>'
            f'<text x="{LEFT + 6}" y="{top + 15}">{ratios[name]:.2f}x</text>\n'
        )
    height = 40 + len(BARS) * ROW
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" font-family="sans-serif" '
        'font-size="13">\n'
        f'<rect width="700" height="{height}" fill="#fff"/>\n{"".join(rows)}'
        f'<text x="{LEFT}" y="{height - 10}" fill="#5d6878">Times as fast. The line is the target.</text>\n'
        "</svg>\n"
    )


if __name__ == "__main__":
    Path("docs/performance.svg").write_text(draw(json.loads(Path(".daybook/bench.json").read_text())))
