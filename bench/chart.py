#!/usr/bin/env python3
"""Draws what `yardstick.py --json` saved: a bar for each step, of Varve's throughput over the best peer's.

    bench/chart.py results.json > docs/yardstick.svg
"""
import argparse
import json
import math
from html import escape
from pathlib import Path

from yardstick import speedups

WIDTH, LEFT, RIGHT, TOP, ROW = 640, 150, 50, 34, 18
STYLE = ("text{font:12px sans-serif;fill:#444}rect{fill:#3b78b5}path{stroke:#888}"
         "@media(prefers-color-scheme:dark){text{fill:#ccc}}")
TITLE = "Throughput, as a multiple of the best peer's"


def draw(ratios: dict[str, float]) -> str:
    unit, bottom = (WIDTH - LEFT - RIGHT) / math.ceil(max(1, *ratios.values())), TOP + ROW * len(ratios)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 22}" role="img">',
             f'<title>{TITLE}</title><style>{STYLE}</style><text x="{LEFT}" y="18">{TITLE}</text>']
    for at, (name, ratio) in enumerate(ratios.items()):
        y = TOP + ROW * at
        parts.append(f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{escape(name)}</text>'
                     f'<rect x="{LEFT}" y="{y}" width="{ratio * unit:.0f}" height="{ROW - 4}"/>'
                     f'<text x="{LEFT + ratio * unit + 6:.0f}" y="{y + 11}">{ratio:.2f}</text>')
    parts.append(f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{bottom + 2}" stroke-dasharray="3"/>'
                 f'<text x="{LEFT + unit:.0f}" y="{bottom + 16}" text-anchor="middle">best peer</text></svg>')
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    ratios = speedups(json.loads(parser.parse_args().results.read_text()))
    if not ratios:
        parser.error("the results must have Varve and a peer")
    print(draw(ratios))


if __name__ == "__main__":
    main()
