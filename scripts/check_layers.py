"""Checks that each C file includes only its own layer and those below it."""

import re
import sys
from pathlib import Path

BELOW: dict[str, list[str]] = {
    "tools": ["bindings"],
    "bindings": ["services"],
    "services": ["collectives", "transports"],
    "collectives": ["core"],
    "transports": ["core"],
    "core": ["include"],
    "include": [],
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^/">]+)/')


def allowed(layer: str) -> set[str]:
    return {layer}.union(*(allowed(lower) for lower in BELOW[layer]))


def faults(path: Path) -> list[str]:
    layer = path.parts[0]
    if layer not in BELOW:
        return []
    forbidden = {*BELOW, "tests", "perf", "examples", ".."} - allowed(layer)
    return [
        f"{path}:{number}: {layer} may not include {found[1]}"
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := INCLUDE.match(line)) and found[1] in forbidden
    ]


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or 0)
