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

    def test_the_common_ring_wakes_too(self):
        """It is used for long only where a rank has more neighbours than private rings."""
        test = "the_first_messages_wake_their_receiver"
        result = support.mpiexec("-n", 34, support.compiled("tests/hangs/sleeping.c"), test)
        self.assertEqual(self.output(result), f"ok {test}\n")
