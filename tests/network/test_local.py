"""The sockets through which the ranks of a node share memory."""

import os
import unittest

from tests.network.jobs import Job, program
from tests.support import MPIEXEC


class LocalSockets(unittest.TestCase):
    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_another_user_gets_nothing(self):
        Job([MPIEXEC, "--timeout", 60, "-n", 2, program("local_strangers")]).passed()
