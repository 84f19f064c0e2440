"""Sums gcov's counts for a build: a table by folder, and a file of the lines that never ran."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PRODUCT = {"bindings", "collectives", "core", "services", "tools", "transports"}


def read_counts(build: Path) -> dict[Path, dict[int, bool]]:
    """Whether each line has run. A line in a header has if any of its copies has."""
    command = ["gcov", "--json-format", "--stdout", *map(str, build.rglob("*.gcno"))]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    sources: dict[Path, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    for unit in map(json.loads, output.splitlines()):
        if not all((build / file["file"]).exists() for file in unit["files"]):
            continue  # left over from a source that has since been renamed
        for file in unit["files"]:
            path = (build / file["file"]).resolve()
            if path.is_relative_to(TOP) and path.relative_to(TOP).parts[0] in PRODUCT:
                for line in file["lines"]:
                    sources[path.relative_to(TOP)][line["line_number"]] |= line["count"] > 0
    return dict(sorted(sources.items()))


def list_missed(sources: dict[Path, dict[int, bool]]) -> str:
    return "".join(
        f"{path}:{number}: {text.strip()}\n"
        for path, lines in sources.items()
        for number, text in enumerate((TOP / path).read_text().splitlines(), 1)
        if not lines.get(number, True)
    )


def print_table(sources: dict[Path, dict[int, bool]]) -> None:
    folders: dict[str, list[bool]] = defaultdict(list)
    for path, lines in sources.items():
        folders[str(path.parent)] += lines.values()
    rows = [*sorted(folders.items()), ("all", [ran for row in folders.values() for ran in row])]
    for name, row in rows:
        print(f"{name:20} {sum(row):6} of {len(row):6} lines {sum(row) / len(row):7.1%}")


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    sources = read_counts(build)
    print_table(sources)
    (build / "missed.txt").write_text(list_missed(sources))
    print(f"The lines that never ran are in {build / 'missed.txt'}")


main()
