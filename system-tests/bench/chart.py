#!/usr/bin/env python3
"""Draws the leads in race.py's output as an SVG: `race.py | tee race.txt; chart.py <race.txt >docs/performance.svg`."""

from __future__ import annotations

import math
import re
import sys
from html import escape

LINE = re.compile(r"(\S+) +\S+ +(.+?) +[\d.]+ +lead ([\d.]+), wanted ([\d.]+)")
TICKS = (0.25, 1, 4, 16, 64, 256)
LEFT, WIDTH, ROW, TOP = 210, 520, 24, 52
MET, SHORT, INK = "#2b7a4b", "#c26a1b", "#222"


def x_of(lead: float) -> float:
    share = math.log(max(lead, TICKS[0]) / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + WIDTH * min(share, 1), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{INK}">{escape(words)}</text>'


def bar(number: int, label: str, lead: float, wanted: float) -> list[str]:
    y, (start, end) = TOP + number * ROW, sorted((x_of(1), x_of(lead)))
    colour = MET if lead >= wanted else SHORT
    return [
        text(LEFT - 10, y + 13, label, "end"),
        f'<rect x="{start}" y="{y + 1}" width="{max(end - start, 1):.1f}" height="16" fill="{colour}"/>',
        f'<path d="M{x_of(wanted)} {y - 1}v20" stroke="{INK}" stroke-width="2"/>',
        text(round(max(end, x_of(wanted)) + 6, 1), y + 13, f"{lead:.3g}"),
    ]


def main() -> None:
    rows = [found.groups() for line in sys.stdin if (found := LINE.match(line))]
    if not rows:
        raise SystemExit("no lead in the input: give it the output of race.py with both sides")
    bottom = TOP + len(rows) * ROW
    size = f'width="{LEFT + WIDTH + 50}" height="{bottom + 28}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(10, 20, "Times better than Nomad 1.6.3, on a logarithmic scale"),
        text(10, 38, "The black mark is the goal. Green meets it, and orange does not."),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{x_of(tick)} {TOP - 4}V{bottom}" stroke="{INK if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), bottom + 16, f"{tick:g}", "middle"))
    for number, (workload, figure, lead, wanted) in enumerate(rows):
        parts += bar(number, f"{workload}: {figure}", float(lead), float(wanted))
    print("\n".join([*parts, "</svg>"]))


if __name__ == "__main__":
    main()
