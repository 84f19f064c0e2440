"""Builds the programs of this folder, runs them, and reads their reports."""

import os
import re
import subprocess

from tests import support

# Counting page faults empties the cache so often that it could hide a missed event.
EVENTS_ONLY = {"TERN_VERBS_CACHE_COUNTS_FAULTS": "no"}


def program(name):
    return support.compiled(f"tests/network/{name}.c", "-pthread", "-Wl,--as-needed", "-lrdmacm")


def limit_locked_memory(kibibytes):
    """A prefix for a rank's command. Without CAP_IPC_LOCK, root is limited like anyone."""
    drop = ["setpriv", "--bounding-set", "-ipc_lock"] if os.geteuid() == 0 else []
    return ["prlimit", f"--memlock={kibibytes * 1024}", *drop]


def only_on_rank(rank, assignment):
    """A prefix for a rank's command, which gives one rank a variable."""
    return ["sh", "-c", f'[ "$PMI_RANK" = {rank} ] && export {assignment}; exec "$@"', "_"]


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
