"""Draws the values and lengths of sampled numbers side by side, as an SVG on standard output.

Usage: plot_numbers.py SAMPLES...
Each file is the output of `pdfa sample` under a pattern for a point followed by digits.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path

COLOURS = ("#2f6fb0", "#e08a2e", "#4a9a5b")
BINS = 10
BIN_WIDTH = 34
PLOT_HEIGHT = 170
BASELINE = 240

Trace = list[str]


def shares(bins: list[int]) -> list[float]:
    counts = Counter(bins)
    return [counts[index] / len(bins) for index in range(BINS)]


def value_shares(traces: list[Trace]) -> list[float]:
    return shares([int("".join(trace)[1]) for trace in traces])


def length_shares(traces: list[Trace]) -> list[float]:
    return shares([min(len(trace) - 1, BINS) - 1 for trace in traces])


def text(x: float, y: float, content: str, anchor: str = "middle") -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(content)}</text>'
    )


def chart(
    left: int, title: str, labels: list[str], series: list[list[float]]
) -> Iterator[str]:
    """A group of bars for each label, with a bar for each series."""
    step = 0.05 if max(map(max, series)) < 0.3 else 0.2
    steps = int(max(map(max, series)) / step) + 1
    scale = PLOT_HEIGHT / (steps * step)
    for tick in range(steps + 1):
        y = BASELINE - tick * step * scale
        yield f'<path d="M{left} {y:.1f}h{BINS * BIN_WIDTH}" stroke="#ddd"/>'
        yield text(left - 6, y + 4, f"{tick * step:.0%}", "end")
    width = (BIN_WIDTH - 8) / len(series)
    for index, label in enumerate(labels):
        x = left + index * BIN_WIDTH
        yield text(x + BIN_WIDTH / 2, BASELINE + 18, label)
        for number, values in enumerate(series):
            height = values[index] * scale
            yield bar(x + 4 + number * width, BASELINE - height, width, height, number)
    yield text(left + BINS * BIN_WIDTH / 2, BASELINE + 40, title)


def bar(x: float, y: float, width: float, height: float, series: int) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{COLOURS[series % len(COLOURS)]}"/>'


def main(paths: list[Path]) -> None:
    samples = [
        [line.split() for line in path.read_text().splitlines()] for path in paths
    ]
    print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 300" width="820"')
    print(
        'font-family="sans-serif" font-size="13"><rect width="820" height="300" fill="white"/>'
    )
    for number, (path, traces) in enumerate(zip(paths, samples, strict=True)):
        print(bar(50 + 240 * number, 22, 12, 12, number))
        print(
            text(68 + 240 * number, 33, f"{path.stem} ({len(traces):,} draws)", "start")
        )
    values = [f".{digit}" for digit in range(BINS)]
    lengths = [*map(str, range(1, BINS)), f"{BINS}+"]
    print(
        *chart(50, "value, to one digit", values, list(map(value_shares, samples))),
        sep="\n",
    )
    by_length = list(map(length_shares, samples))
    print(*chart(460, "symbols after the point", lengths, by_length), sep="\n")
    print("</svg>")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(argument) for argument in sys.argv[1:]])
