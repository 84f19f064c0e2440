"""What a job says when a transport is misnamed, cannot start, or does not reach a peer."""

import unittest

from tests.network.jobs import Job, program
from tests.support import BUILD, MPIEXEC, TOP, denying


def run(transports, *prefix, layout=("-n", 2), around=()):
    rank = [*prefix, program("traffic"), "all_pairs_exchange_once"]
    return Job([*around, MPIEXEC, "--timeout", 60, *layout, *rank], TERN_TRANSPORTS=transports)


class Choice(unittest.TestCase):
    def test_an_unknown_transport_is_named(self):
        run(" SHM, udp").failed('TERN_TRANSPORTS has "udp"; the transports are shm, verbs and tcp')

    def test_a_peer_out_of_reach_is_named(self):
        job = run("shm", layout=["--launcher", "local", "-hosts", "a,b"])
        job.failed(r"no transport reaches rank \d \([ab]\) with TERN_TRANSPORTS=shm")

    def test_shared_memory_needs_a_socket(self):
        run("shm", *denying("listen")).failed("cannot create shared memory: Operation not perm")

    def test_tcp_needs_a_socket(self):
        job = run("tcp", *denying("listen")).failed("no transport reaches")
        self.assertIn("not using tcp: cannot listen: Operation not permitted", job.output)

    def test_each_network_needs_a_timer(self):
        standin = [TOP / "tests/standin/run", BUILD]
        job = run("verbs,tcp", *denying("timerfd_create"), around=standin)
        job.failed("cannot create descriptors for TCP: Operation not permitted")
        job = run("verbs", *denying("timerfd_create"), around=standin)
        job.failed("not using verbs: standin_0:1: cannot create a timer")
