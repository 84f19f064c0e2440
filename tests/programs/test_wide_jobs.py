"""Paths that only jobs larger than the suite's take."""

import re

from tests import support


class WideJobs(support.TestCase):
    def test_a_split_of_more_ranks_than_fit_on_the_stack(self):
        test = "splits_order_by_key_and_then_by_rank"
        program = support.compiled("tests/mpi/communicators.c")
        self.assertEqual(self.output(support.mpiexec("-n", 35, program, test)), f"ok {test}\n")

    def test_connections_open_only_when_used(self):
        """Only the barrier that ends the job sends anything."""
        result = support.mpiexec("-n", 32, support.compiled("tests/programs/untimely.c"), "if",
                                 env={"TERN_TRANSPORTS": "tcp", "TERN_REPORT": "1"})
        self.output(result)
        counts = [int(count) for count in re.findall(r"(\d+) connections", result.stderr)]
        self.assertEqual(len(counts), 32)
        self.assertLess(sum(counts), 32 * 31 / 2)
