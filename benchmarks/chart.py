"""`python -m benchmarks.chart` draws docs/performance.svg from .daybook/bench.json."""

import json
from math import log10
from pathlib import Path

BARS = {
    "ingest_vs_dlt": ("Ingest, against dlt", 2),
    "ingest_vs_pandas": ("Ingest, against pandas", 15),
    "day_vs_cosmos_watcher": ("A day, against Cosmos WATCHER", 3),
    "day_vs_cosmos_default": ("A day, against a DbtTaskGroup", 5),
    "backfill_vs_stock": ("30-day backfill, against stock", 8),
    "range_vs_stock": ("365-day range, against stock", 200),
}
LEFT, DECADE, ROW = 230, 160, 30


def draw(ratios: dict[str, float]) -> str:
    rows = []
    for number, (name, (label, target)) in enumerate(BARS.items()):
        top, width, mark = 12 + number * ROW, DECADE * log10(ratios[name]), LEFT + DECADE * log10(target)
        rows.append(
            f'<text x="{LEFT - 10}" y="{top + 15}" text-anchor="end">{label}</text>'
            f'<rect x="{LEFT}" y="{top}" width="{width:.0f}" height="20" fill="#7fa6dc"/>'
            f'<path d="M{mark:.0f} {top - 3}v26" stroke="#1c2430" stroke-width="2"/>'
            f'<text x="{max(LEFT + width, mark) + 8:.0f}" y="{top + 15}">{ratios[name]:.3g}x</text>\n'
        )
    height = 40 + len(BARS) * ROW
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" font-family="sans-serif" '
        'font-size="13">\n'
        f'<rect width="700" height="{height}" fill="#fff"/>\n{"".join(rows)}'
        f'<text x="{LEFT}" y="{height - 10}" fill="#5d6878">Times faster, on a log scale. '
        "The line is the target.</text>\n"
        "</svg>\n"
    )


if __name__ == "__main__":
    Path("docs/performance.svg").write_text(draw(json.loads(Path(".daybook/bench.json").read_text())))
