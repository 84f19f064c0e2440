"""The programs of tests/mpi: what each asks for, and how it is built."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .context import TOP, Context, run
from .tally import Tally

FOLDER = TOP / "tests/mpi"
FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread"]


@dataclass(frozen=True)
class Program:
    source: Path

    @property
    def name(self) -> str:
        return self.source.stem

    def directives(self, key: str) -> list[str]:
        """What follows "KEY:" at the start of each comment line."""
        return re.findall(rf"^ ?/?[*/] {key}: (.*?)(?: \*/)?$", self.source.read_text(), re.M)

    @property
    def sizes(self) -> list[int]:
        return [int(word) for line in self.directives("ranks") for word in line.split()]

    @property
    def settings(self) -> list[list[str]]:
        """The variables of each run. The first has none."""
        return [line.split() for line in ["", *self.directives("settings")]]

    @property
    def is_threaded(self) -> bool:
        return "pthread_create" in self.source.read_text()

    def reason_to_skip(self, stage: str) -> str | None:
        return next(iter(self.directives(f"not {stage}")), None)


def find(context: Context) -> list[Program]:
    return [Program(path) for path in sorted(FOLDER.glob("*.c")) if context.selects(path.stem)]


def build(
    programs: list[Program], compiler: list[str], folder: Path, tally: Tally
) -> list[Program]:
    """Compiles those that are out of date into `folder`, and returns those that are ready."""
    folder.mkdir(parents=True, exist_ok=True)
    headers = [*FOLDER.glob("*.h"), *TOP.glob("include/**/*.h"), *TOP.glob("bindings/api/*.api")]

    def is_ready(program: Program) -> bool:
        target = folder / program.name
        changed = max(path.stat().st_mtime for path in [program.source, *headers])
        if not program.sizes:
            tally.fail(program.name, 'it has no comment line such as "ranks: 1 2 5"')
            return False
        if target.exists() and target.stat().st_mtime > changed:
            return True
        command = [*compiler, *FLAGS, f"-I{TOP}", str(program.source), "-o", str(target), "-lm"]
        status, output = run(command, 300)
        if status != 0:
            tally.fail(f"compiling {program.name}", output)
        return status == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [program for program, ready in zip(programs, pool.map(is_ready, programs)) if ready]
