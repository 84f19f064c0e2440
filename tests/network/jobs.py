"""Builds and starts the programs of this folder. Needs mpicc and mpiexec in PATH, and the
build directory in BUILD. Run as a script, it builds them all, which spares slow guests."""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()

slow = unittest.skipUnless(os.environ.get("FULL"), "slow, runs with --full")


def program(name):
    source = HERE / f"{name}.c"
    binary = BUILD / "tests" / "network" / name
    newest = max(path.stat().st_mtime for path in (source, HERE / "pattern.h"))
    if not binary.exists() or binary.stat().st_mtime < newest:
        binary.parent.mkdir(parents=True, exist_ok=True)
        flags = shlex.split(os.environ.get("CFLAGS", "-O2 -g"))
        subprocess.run(
            ["mpicc", *flags, "-D_GNU_SOURCE", "-pthread", "-I", ROOT, source, "-o", binary],
            check=True,
        )
    return binary


def limit_locked_memory(kibibytes):
    """A prefix for a rank's command. Without CAP_IPC_LOCK, root is limited like anyone."""
    drop = ["setpriv", "--bounding-set", "-ipc_lock"] if os.geteuid() == 0 else []
    return ["prlimit", f"--memlock={kibibytes * 1024}", *drop]


class Job:
    """A command that has ended, with TERN_REPORT on."""

    def __init__(self, command, **environment):
        settings = {name: str(value) for name, value in environment.items()}
        ended = subprocess.run(
            [str(word) for word in command],
            env={**os.environ, "TERN_REPORT": "1", **settings},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.status = ended.returncode
        self.output = ended.stdout

    def passed(self):
        assert self.status == 0, f"status {self.status}:\n{self.output}"
        return self

    def failed(self, pattern):
        assert self.status == 1, f"status {self.status}:\n{self.output}"
        assert re.search(pattern, self.output), f"no {pattern!r} in:\n{self.output}"
        return self

    def counts(self, pattern):
        """The number that stands for # in each line that matches."""
        found = re.findall(pattern.replace("#", r"(\d+)"), self.output)
        assert found, f"no {pattern!r} in:\n{self.output}"
        return [int(number) for number in found]


if __name__ == "__main__":
    for path in HERE.glob("*.c"):
        program(path.stem)
