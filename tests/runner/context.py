"""What a run of the tests was asked for, and where the builds are."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Context:
    build: Path
    prefix: Path
    full: bool
    patterns: list[str]

    def selects(self, name: str) -> bool:
        return not self.patterns or any(pattern in name for pattern in self.patterns)


def run(command: list[str], seconds: float) -> tuple[int, str]:
    """Returns the status, 124 if time ran out, and both streams as one text."""
    result = subprocess.run(
        ["timeout", "--foreground", "--kill-after=5", str(seconds), *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    return result.returncode, result.stdout


def leave_any_allocation() -> None:
    """The tests choose their own hosts and settings."""
    for name in list(os.environ):
        if name.startswith(("SLURM_", "PBS_", "LSB_", "PMI_", "PMIX_", "TERN_")):
            del os.environ[name]


def hear_the_keyboard() -> None:
    """A shell makes its background commands ignore these signals, which some tests send."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
