"""The TCP transport, on loopback and between two network namespaces."""

import socket
import subprocess
import unittest
from pathlib import Path

from tests.network.jobs import Job, program
from tests.support import MPIEXEC, TOP, denying, slow

TWO_HOSTS = TOP / "tests/network/two-hosts"


def run(ranks, name, *tests, prefix=(), **environment):
    command = [MPIEXEC, "--timeout", 120, "-n", ranks, *prefix, program(name), *tests]
    return Job(command, TERN_TRANSPORTS="tcp", **environment)


class Loopback(unittest.TestCase):
    def test_crossing_calls_leave_one_connection_for_each_pair(self):
        self.assertEqual(run(5, "traffic").passed().counts("# connections"), [4] * 5)

    def test_strangers_harm_nothing(self):
        run(2, "strangers").passed()

    def test_buffered_sends_outlive_an_early_finalize(self):
        run(2, "late_receiver").passed()

    def test_a_computing_receiver_holds_no_sender_up(self):
        run(2, "traffic", "a_send_completes_while_the_receiver_computes").passed()

    def test_a_kernel_without_ipv6_will_do(self):
        prefix = denying(f"socket={socket.AF_INET6:d}")
        job = run(2, "traffic", "all_pairs_exchange_once", prefix=prefix).passed()
        self.assertEqual(job.counts("# connections"), [1, 1])

    def test_the_soft_limit_on_descriptors_is_raised(self):
        run(3, "descriptors", "the_caller_meets_the_soft_limit").passed()
        run(3, "descriptors", "the_listener_meets_the_soft_limit").passed()

    def test_the_hard_limit_on_descriptors_is_named(self):
        job = run(3, "descriptors", "the_listener_meets_the_hard_limit")
        job.failed(r"rank 1 .*cannot accept a TCP connection: Too many .* \(see ulimit -n\)")
        job = run(3, "descriptors", "the_caller_meets_the_hard_limit", TERN_NETWORK_TIMEOUT=1)
        job.failed(r"rank 0 .*cannot call rank 1 .*: Too many .* \(see ulimit -n\)")

    @slow
    def test_a_stopped_rank_outlasts_the_timeout(self):
        run(8, "traffic", "all_flood_a_rank_stopped_for_30_seconds").passed()


class Namespaces(unittest.TestCase):
    LAUNCH = [MPIEXEC, "--timeout", 60, "--launcher", "local", "-hosts", "left,right"]

    @classmethod
    def setUpClass(cls):
        trial = subprocess.run([TWO_HOSTS, "true"], capture_output=True, text=True)
        if trial.returncode:
            raise unittest.SkipTest(f"no network namespaces here: {trial.stderr.strip()}")

    def between_hosts(self, test, around=(), **environment):
        rank = [TWO_HOSTS, "--rank", program("traffic"), test]
        command = [TWO_HOSTS, *around, *self.LAUNCH, *rank]
        return Job(command, TERN_TRANSPORTS="shm,tcp", **environment)

    def test_the_working_interface_is_found(self):
        job = self.between_hosts("all_pairs_exchange_every_size").passed()
        self.assertEqual(job.counts("tcp to # rank on other nodes"), [1, 1])

    @unittest.skipUnless(Path("/proc/net/if_inet6").exists(), "the kernel has no IPv6")
    def test_ipv6_alone_will_do(self):
        job = self.between_hosts("all_pairs_exchange_once", TERN_TCP_INTERFACES="ipv6").passed()
        self.assertEqual(job.counts("tcp to # rank on other nodes"), [1, 1])

    def test_an_interface_that_leads_nowhere_is_named(self):
        test = "all_pairs_exchange_once"
        job = self.between_hosts(test, TERN_TCP_INTERFACES="service", TERN_NETWORK_TIMEOUT=1)
        job.failed(r"no answer from rank \d \((left|right)\) over TCP at 198.51.100.\d")
        job = self.between_hosts(test, TERN_TCP_INTERFACES="docker0")
        job.failed("has no address that this host could reach")

    def assert_dead_link_ends_the_job(self, test):
        cut = 'set -o pipefail; "$@" | { read -r && ip -netns left link set eth0 down; cat; }'
        job = self.between_hosts(test, around=["bash", "-c", cut, "cut"], TERN_NETWORK_TIMEOUT=2)
        job.failed(r"lost the TCP connection from 192.0.2.\d to rank \d \((left|right)\)")

    def test_a_dead_link_ends_the_job(self):
        self.assert_dead_link_ends_the_job("two_ranks_talk_until_the_link_dies")

    def test_ranks_that_seldom_poll_notice_a_dead_link(self):
        self.assert_dead_link_ends_the_job("two_ranks_send_and_poll_until_the_link_dies")
