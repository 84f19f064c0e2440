"""Paths that only jobs larger than the suite's take."""

from tests import support


class WideJobs(support.TestCase):
    def test_a_split_of_more_ranks_than_fit_on_the_stack(self):
        test = "splits_order_by_key_and_then_by_rank"
        program = support.compiled("tests/mpi/communicators.c")
        self.assertEqual(self.output(support.mpiexec("-n", 35, program, test)), f"ok {test}\n")
