"""Each message that docs/troubleshooting.md shows is one that a job prints."""

import re
import signal
import time

from tests import support

from . import jobs
from .jobs import mpiexec, stuck

NODES = ["--launcher", "local", "-hosts", "node0,node1"]


def shape(line):
    """Times, line numbers and column widths vary."""
    return " ".join(re.sub(r"\d+\.\d+|\d+(?= s\b)|(?<=\.c:)\d+", "#", line).split())


class Troubleshooting(jobs.TestCase):
    @jobs.needs_tail_calls
    def test_the_messages_are_real(self):
        for name in "send", "overfill", "crash":
            self.start(name, *mpiexec(*NODES, *stuck(name)))
        self.start("thread", *mpiexec(*NODES, *stuck("thread")), TERN_SUSPECT_SECONDS="1")
        self.start("profile", *mpiexec(*NODES, "--profile", *stuck("compute")))
        self.start("typo", *mpiexec(*NODES, *stuck("none")), TERN_EAGER_LIMT="1K")
        self.start("value", *stuck("none"), TERN_EAGER_LIMIT="big")
        asked = self.start("asked", *mpiexec(*NODES, *stuck("compute")), TERN_STALL_SECONDS="1")
        for _ in range(2):
            asked.stdout.readline()
        time.sleep(1)
        asked.send_signal(signal.SIGQUIT)

        printed = "".join(job.errors() for job in self.jobs.values())
        shown = re.findall(r"(?m)^    (.+)$", (support.TOP / "docs/troubleshooting.md").read_text())
        self.assertGreater(len(shown), 10)
        shapes = set(map(shape, printed.splitlines()))
        self.assertEqual([line for line in shown if shape(line) not in shapes], [], "\n" + printed)
