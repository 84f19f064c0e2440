"""The sockets through which the ranks of a node share memory."""

import os
import unittest

from tests.network.jobs import Job, program
from tests.support import MPIEXEC


class LocalSockets(unittest.TestCase):
    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_another_user_gets_nothing(self):
        Job([MPIEXEC, "--timeout", 60, "-n", 2, program("local_strangers")]).passed()

    def short_of_descriptors(self, test):
        return Job([MPIEXEC, "--timeout", 60, "-n", 3, program("descriptors"), test])

    def test_the_soft_limit_on_descriptors_is_raised(self):
        self.short_of_descriptors("the_caller_meets_the_soft_limit").passed()
        self.short_of_descriptors("the_listener_meets_the_soft_limit").passed()
        self.short_of_descriptors("the_caller_has_one_left").passed()
        self.short_of_descriptors("ports_meet_the_soft_limit").passed()

    def test_the_hard_limit_on_descriptors_is_named(self):
        job = self.short_of_descriptors("the_listener_meets_the_hard_limit")
        job.failed(r"rank 1 .*cannot answer a neighbour: Too many open files")
        job = self.short_of_descriptors("the_caller_meets_the_hard_limit")
        # Its helper may meet the limit first, on its way out from answering rank 2.
        job.failed(r"rank 0 .*cannot (map the shared memory|answer).*: Too many open files")
