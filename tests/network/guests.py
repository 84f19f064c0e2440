"""The verbs transport between two soft-RoCE guests. Run as a module, this boots them and runs
its tests on the first, since they change that host's links. It prints lines as harness.h does."""

import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

from tests.network.jobs import EVENTS_ONLY, Job, limit_locked_memory, program
from tests.support import MPIEXEC, TOP, slow

PROGRAMS = ["cache", "cm_strangers", "late_receiver", "traffic"]
COUNTERS = Path("/sys/class/infiniband/rxe0/ports/1/hw_counters")


def count(counter):
    return int((COUNTERS / counter).read_text())


def shell(command):
    subprocess.run(command, shell=True, check=True)


def run(name, *tests, hosts="node0,node1", prefix=(), around=(), **environment):
    launcher = [MPIEXEC, "--timeout", 600, "-hosts", hosts]
    command = [*prefix, os.environ[f"PROGRAM_{name}"], *tests]
    return Job([*around, *launcher, *command], **environment)


def all_pairs(**environment):
    return run("traffic", "all_pairs_exchange_every_size", **environment)


class TwoGuests(unittest.TestCase):
    def change(self, command, undo):
        shell(command)
        self.addCleanup(shell, undo)

    def test_verbs_carries_the_data_with_no_setting(self):
        before = count("rcvd_pkts")
        job = all_pairs(hosts="node0:2,node1:2").passed()
        self.assertEqual(job.counts("verbs to # ranks on other nodes"), [2] * 4)
        self.assertEqual(job.counts("shm to # rank on this node"), [1] * 4)
        self.assertGreater(count("rcvd_pkts") - before, 4 * 370000 // 4096)

    @slow
    def test_datagrams_connect_without_rdma_cm(self):
        self.assertEqual(all_pairs(TERN_VERBS_RDMA_CM="no").passed().counts("verbs to #"), [1, 1])

    def test_strangers_at_rdma_cm_harm_nothing(self):
        run("cm_strangers").passed()

    def test_unequal_mtus_and_gid_tables(self):
        self.change("ip link set eth0 mtu 1500", "ip link set eth0 mtu 9000")
        stray = "2001:db8::1/64 dev eth0"
        self.change(f"ip address add {stray} nodad", f"ip address del {stray}")
        stray = "198.51.100.1/24 dev eth0"
        self.change(f"ip address add {stray}", f"ip address del {stray}")
        self.assertEqual(all_pairs().passed().counts("verbs to #"), [1, 1])

    @slow
    def test_one_percent_of_packets_are_lost(self):
        self.change("tc qdisc add dev eth0 root netem loss 1%", "tc qdisc del dev eth0 root")
        run("traffic", "all_pairs_exchange_every_size", "large_messages_arrive").passed()
        losses = subprocess.check_output(["tc", "-s", "qdisc", "show", "dev", "eth0"], text=True)
        self.assertNotIn("dropped 0,", losses)


class OneGuest(unittest.TestCase):
    def run_here(self, ranks, *arguments, **environment):
        environment.setdefault("TERN_TRANSPORTS", "verbs")
        return run(*arguments, hosts=f"node0:{ranks}", **environment).passed()

    def test_no_cache_entry_is_ever_stale(self):
        self.assertGreater(min(self.run_here(2, "cache", **EVENTS_ONLY).counts("# hits")), 40)

    def test_a_buffer_is_registered_once(self):
        job = self.run_here(2, "cache", "one_buffer_is_sent_1000_times", **EVENTS_ONLY)
        self.assertEqual(job.counts("# misses,"), [1, 1])

    def test_connections_are_evicted(self):
        test = "all_pairs_exchange_every_size"
        job = self.run_here(6, "traffic", test, TERN_VERBS_CONNECTIONS=4)
        self.assertEqual(max(job.counts(r"\(# at once")), 4)

    def test_buffered_sends_outlive_an_early_finalize(self):
        self.run_here(2, "late_receiver")

    def test_64_kilobytes_of_locked_memory_mean_tcp(self):
        prefix = limit_locked_memory(64)
        job = self.run_here(2, "late_receiver", prefix=prefix, TERN_TRANSPORTS="verbs,tcp")
        self.assertEqual(job.output.count("not using verbs"), 1)
        self.assertIn("ulimit -l", job.output)

    @slow
    def test_256_megabytes_arrive_with_8_locked(self):
        test = "a_256_megabyte_message_arrives"
        job = self.run_here(2, "traffic", test, prefix=limit_locked_memory(8192))
        self.assertGreater(sum(job.counts("# refused")), 0)

    @slow
    def test_a_rank_stopped_for_30_seconds_loses_nothing(self):
        test = "all_flood_a_rank_stopped_for_30_seconds"
        self.run_here(8, "traffic", test, TERN_VERBS_RECEIVE_BUFFERS=64)


class Unplugged(unittest.TestCase):
    """This runs last, by its name: once its link has been down, rxe carries no rdma_cm traffic."""

    @slow
    def test_a_dead_link_ends_the_job_within_30_seconds(self):
        self.addCleanup(shell, "ip link set eth0 up")
        cut = 'set -o pipefail; "$@" | { read -r && ip link set eth0 down; date +cut=%s; cat; }'
        job = run("traffic", "two_ranks_talk_until_the_link_dies", around=["bash", "-c", cut, "_"])
        job.failed(
            r"rank \d \(node\d\): no answer from rank \d \(node\d\) over rxe0:1 to its rxe0:1, "
            r"GID 192.0.2.\d -> 192.0.2.\d"
        )
        self.assertLess(time.time() - job.counts("cut=#")[0], 30)

    def test_datagrams_connect_where_rdma_cm_has_failed(self):
        shell("ip link set eth0 down && ip link set eth0 up")
        self.assertEqual(all_pairs().passed().counts("verbs to #"), [1, 1])


class Lines(unittest.TestResult):
    def addSuccess(self, test):
        print("ok", test._testMethodName, flush=True)

    def addSkip(self, test, reason):
        print(f"skip {test._testMethodName}: {reason}", flush=True)


def boot_guests():
    """Programs are built here, as a guest is slow and its writes reach no other."""
    passed_on = [f"PROGRAM_{name}={program(name)}" for name in PROGRAMS]
    passed_on += [f"{name}={text}" for name, text in os.environ.items() if name.startswith("TEST_")]
    inside = ["env", *passed_on, sys.executable, "-B", "-m", __spec__.name, *sys.argv[1:]]
    cluster = [TOP / "tests/rxe/cluster", "-n", "2", "-t", "1500", "--"]
    return subprocess.run([*cluster, *inside], cwd=TOP).returncode


def run_tests():
    unittest.defaultTestLoader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    result = unittest.defaultTestLoader.loadTestsFromModule(sys.modules[__name__]).run(Lines())
    for test, trace in result.failures + result.errors:
        print("FAIL", test, trace)
    return not result.wasSuccessful()


if __name__ == "__main__":
    sys.exit(run_tests() if "PROGRAM_cache" in os.environ else boot_guests())
