"""Waiting is free, on every transport."""

from tests import support

from . import jobs


class Waiting(jobs.TestCase):
    def test_a_rank_sleeps_until_its_message_wakes_it(self):
        job = jobs.mpiexec("-n", 2, support.compiled("tests/hangs/sleeping.c"))
        for transport in support.TRANSPORTS:
            self.start(transport, *support.over(transport), *job)
        for transport in support.TRANSPORTS:
            self.report(transport, 0)
            self.assertEqual(self.jobs[transport].stdout.read().count("ok "), 4)
