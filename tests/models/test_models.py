"""Spin checks each protocol's model, and finds the fault when a part of it is taken away."""

import re
from pathlib import Path

from tests import support


@support.slow
class Models(support.TestCase):
    def errors(self, model, *flags):
        source = Path(__file__).with_name(f"{model}.pml")
        self.output(support.run("spin", *flags, "-a", source, cwd=self.scratch))
        self.output(support.run("cc", "-w", "-DSAFETY", "pan.c", "-o", "pan", cwd=self.scratch))
        found = self.output(support.run("./pan", "-m100000", cwd=self.scratch, timeout=120))
        self.assertNotIn("max search depth too small", found)
        return int(re.search(r"errors: (\d+)", found)[1])

    def check(self, model, *faults):
        self.assertEqual(self.errors(model), 0)
        for fault in faults:
            self.assertEqual(self.errors(model, f"-D{fault}"), 1, fault)

    def test_the_ring(self):
        self.check("ring", "NO_RELEASE", "EARLY_FREE")

    def test_sleeping_and_waking(self):
        self.check("doorbell", "NO_FENCE", "NO_SHORT_SLEEP")

    def test_the_biased_lock(self):
        self.check("lock", "NO_MEMBARRIER", "NO_RELEASE")

    def test_the_deadlock_proof(self):
        self.check("deadlock", "NO_COUNTS", "NO_CHECKS", "TWO_SURVEYS")
