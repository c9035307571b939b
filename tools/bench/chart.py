#!/usr/bin/env python3
"""Draws the speed-ups of `tunable bench --json` as an SVG chart, with one panel for each input file."""

from __future__ import annotations

import argparse
import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

Row = dict[str, Any]
WIDTH, LEFT, RIGHT, ROW, GAP = 860, 230, 60, 20, 64
STYLE = """text{font:12px system-ui,sans-serif;fill:#24292f}.title{font-size:14px;font-weight:600}
.faint{fill:#57606a}.end{text-anchor:end}.middle{text-anchor:middle}.paper{fill:#fff}.grid{stroke:#d8dee4}
.one{stroke:#57606a}.tuned{fill:#2f7ed8}.best_of_8{fill:#e8890c}.autotune{fill:#24292f}"""


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}">{escape(words)}</text>'


def marker(kind: str, x: float, y: float) -> str:
    if kind == "best_of_8":
        return f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="3.5"/>'
    half = 5 if kind == "tuned" else 1
    return f'<rect class="{kind}" x="{x - half:.1f}" y="{y - 6:.1f}" width="{2 * half}" height="12"/>'


def panel(title: str, rows: list[Row], top: float) -> list[str]:
    """Bars start at 1x, so that a loss points left. The scale is logarithmic."""
    ratios = [1.0] + [
        row[key] for row in rows for key in ("speedup", "best_of_8", "autotune") if row.get(key)
    ]
    low, high = min(ratios) / 1.02, max(*ratios, 1.25)
    ticks = (1, 2, 5, 10, 20, 50, 100, 1000) if high > 10 else (1, 1.25, 1.5, 2, 3, 5, 10)

    def x(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / low, high / low)

    mean = math.exp(sum(math.log(row["speedup"]) for row in rows) / len(rows))
    parts = [text(10, top - 10, f"{title}: geomean {mean:.2f}x", "title")]
    bottom = top + ROW * len(rows)
    for tick in (tick for tick in ticks if tick <= high):
        parts.append(f'<path class="{"one" if tick == 1 else "grid"}" d="M{x(tick):.1f} {top}V{bottom}"/>')
        parts.append(text(x(tick), bottom + 14, f"{tick:g}x", "middle faint"))
    for index, row in enumerate(rows):
        y = top + ROW * (index + 0.5)
        start, end = sorted((x(1), x(row["speedup"])))
        name = row["name"] or "{m} x {n} x {k}".format(**row) + (
            f", batch {row['batch']}" if row["batch"] > 1 else ""
        )
        parts.append(text(LEFT - 8, y + 4, name, "end"))
        parts.append(
            f'<rect class="tuned" x="{start:.1f}" y="{y - 7}" width="{max(end - start, 1):.1f}" height="14"/>'
        )
        parts += [marker(kind, x(row[kind]), y) for kind in ("best_of_8", "autotune") if row.get(kind)]
        parts.append(text(WIDTH - 10, y + 4, f"{row['speedup']:.2f}x", "end"))
    return parts


def chart(reports: list[Row]) -> str:
    suites = {
        Path(suite["input"]).name: measured
        for report in reports
        for suite in report["suites"]
        if (measured := [row for row in suite["rows"] if not row["error"] and row["speedup"]])
    }
    if not suites:
        raise ValueError("no problem was measured")
    gpus = ", ".join(
        sorted({report["gpu"] + (" (simulated)" if report["simulated"] else "") for report in reports})
    )
    parts = [text(10, 22, f"Speed-up over cuBLAS's default on {gpus}", "title")]
    legend = {
        "tuned": "tunableshim",
        "best_of_8": "best of eight suggestions",
        "autotune": "CUBLAS_GEMM_AUTOTUNE",
    }
    for left, (kind, words) in zip((16, 130, 320), legend.items()):
        parts += [marker(kind, left, 42), text(left + 10, 46, words)]
    top = 90
    for title, rows in suites.items():
        parts += panel(title, sorted(rows, key=lambda row: -row["speedup"]), top)
        top += ROW * len(rows) + GAP
    height = top - GAP + 26
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img">'
    )
    paper = f'<rect class="paper" width="{WIDTH}" height="{height}"/>'
    return "\n".join([opening, f"<style>{STYLE}</style>", paper, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, metavar="JSON")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SVG")
    arguments = parser.parse_args()
    try:
        arguments.output.write_text(chart([json.loads(path.read_text()) for path in arguments.reports]))
    except OSError as error:
        sys.exit(f"chart.py: {error}")
    except (ValueError, KeyError, TypeError) as error:
        sys.exit(f"chart.py: the input isn't a report from `tunable bench --json`: {error}")


if __name__ == "__main__":
    main()
