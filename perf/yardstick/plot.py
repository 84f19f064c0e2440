#!/usr/bin/env python3
"""Draw the first table that compare.py printed for one case at several sizes, as SVG.

    compare.py --prefix DIR latency:8 latency:64 ... | plot.py latency >latency.svg

The case "stream" is drawn as bandwidth, and any other as time. Both axes are logarithmic.
"""

import math
import sys
from html import escape

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 380, 70, 590, 40, 330
NAMES = {"ours": "Tern", "mpich": "MPICH", "mvapich": "MVAPICH", "impi": "Intel MPI",
         "openmpi": "Open MPI", "openmpi-ucx": "Open MPI, UCX"}
COLOURS = ["#0072b2", "#009e73", "#e69f00", "#cc79a7", "#777777"]

Curves = dict[str, list[tuple[int, float]]]


def read_curves(text: str, case: str) -> Curves:
    header, *rows = text.strip().split("\n\n")[0].splitlines()
    curves: Curves = {name: [] for name in header[22:].split()[:-1]}
    for label, *cells in map(str.split, rows):
        name, size = label.split(":")
        for curve, cell in zip(curves.values(), cells):
            if name == case and cell != "-":
                value = int(size) / float(cell) if case == "stream" else float(cell) / 1000
                curve.append((int(size), value))
    return curves


def size_label(size: int) -> str:
    power = (size.bit_length() - 1) // 10
    return f"{size >> 10 * power} {['B', 'KiB', 'MiB', 'GiB'][power]}"


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">'
            f"{escape(words)}</text>")


def draw(curves: Curves, title: str) -> str:
    sizes = sorted({size for curve in curves.values() for size, _ in curve})
    values = [math.log10(value) for curve in curves.values() for _, value in curve]
    low, high = math.floor(min(values) * 2) / 2, math.ceil(max(values) * 2) / 2

    def x(size: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0])

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(value) - low) / (high - low)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
             'font-family="sans-serif" font-size="13">',
             '<rect width="100%" height="100%" fill="white"/>', text(LEFT, 22, title, "start")]
    for power in range(math.ceil(low), math.floor(high) + 1):
        parts.append(f'<path d="M{LEFT} {y(10**power):.0f}H{RIGHT}" stroke="#ddd"/>')
        parts.append(text(LEFT - 8, y(10**power) + 4, f"{10**power:g}", "end"))
    parts += [text(x(size), BOTTOM + 22, size_label(size)) for size in sizes]
    for row, (name, curve) in enumerate(curves.items()):
        colour, width = ("#d55e00", 3) if name == "ours" else (COLOURS[row % len(COLOURS)], 1.2)
        points = " ".join(f"{x(size):.0f},{y(value):.0f}" for size, value in sorted(curve))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" '
                     f'stroke-width="{width}"/>')
        parts.append(text(RIGHT + 16, TOP + 20 * (row + 1), NAMES.get(name, name), "start", colour))
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    case = sys.argv[1]
    curves = read_curves(sys.stdin.read(), case)
    if any(len(curve) < 2 for curve in curves.values()):
        sys.exit(f"the first table needs {case} at two sizes or more, for every library")
    is_stream = case == "stream"
    print(draw(curves, "Bandwidth, GB/s (higher is better)" if is_stream
               else f"{case.capitalize()}, microseconds (lower is better)"))


if __name__ == "__main__":
    main()
