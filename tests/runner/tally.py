"""Counts results, and prints those that are not passes."""

import textwrap
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    skips: Counter[str] = field(default_factory=Counter)

    def fail(self, name: str, output: str) -> None:
        self.failures.append(name)
        ending = "\n".join(line[:400] for line in output.splitlines()[-60:])
        print(f"FAIL {name}\n{textwrap.indent(ending, '    ')}", flush=True)

    def skip(self, name: str, reason: str) -> None:
        self.skips[f"{name}: {reason}"] += 1

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failures += other.failures
        self.skips += other.skips

    def __str__(self) -> str:
        skipped = sum(self.skips.values())
        return f"{self.passed} passed, {len(self.failures)} failed, {skipped} skipped"
