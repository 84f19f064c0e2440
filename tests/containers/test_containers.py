"""Jobs need no flags in a container, and name the resource that runs out."""

import os
import shutil
import sys
import unittest

from tests import support
from tests.launch.jobs import FAKE_SSH, actor

UNSHARE = ["unshare", "--map-root-user", "--mount", "--net"]
COMMONLY_DENIED = ["userfaultfd", "membarrier", "process_vm_readv", "process_vm_writev"]
QUOTA = """mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir cpu
    echo 100000 100000 >cpu.max; echo 100000 | tee cpu/cpu.cfs_quota_us >cpu/cpu.cfs_period_us"""


def suite(name):
    return support.compiled(f"tests/mpi/{name}.c", "-pthread", "-lm")


@unittest.skipIf(support.run(*UNSHARE, "true").returncode, "namespaces are not allowed here")
class Container(support.TestCase):
    def contained(self, *command):
        """As root, with no network or DNS, 64 MB of /dev/shm, one CPU and system calls denied."""
        script = f'mount -t tmpfs -o size=64m none /dev/shm; ({QUOTA}); exec "$@"'
        result = support.run(
            *UNSHARE, "sh", "-ec", script, "sh", "taskset", "-c", max(os.sched_getaffinity(0)),
            *support.denying(*COMMONLY_DENIED), *command, cwd=self.scratch, timeout=120)
        self.assertEqual(result.stderr, "")
        return self.output(result)

    def test_data_stays_right(self):
        results = self.contained(support.MPIEXEC, "-n", 3, suite("chaos"))
        self.assertIn("ok random_programs", results)

    def test_an_alltoall_of_32_ranks(self):
        table = self.contained(support.MPIEXEC, "-n", 32, support.PREFIX / "bin/tern-bench",
                               "alltoall", "-c", "-i", 2, "-m", "64K")
        self.assertIn("Pass", table)

    def test_a_window_of_256_megabytes(self):
        table = self.contained(support.MPIEXEC, "-n", 2, support.PREFIX / "bin/tern-bench",
                               "get", "-i", 1, "-m", "128M")
        self.assertIn("134217728", table)

    def test_eight_ranks_reduce_10000_times_on_one_cpu(self):
        """Ranks that spun for their whole time slice would need several minutes."""
        table = self.contained(support.MPIEXEC, "-n", 8, support.PREFIX / "bin/tern-bench",
                               "allreduce", "-i", 10000, "-m", "8:8")
        self.assertRegex(table, r"(?m)^8 ")

    def test_ranks_in_sibling_user_namespaces(self):
        result = support.mpiexec("-n", 2, "unshare", "--map-root-user", suite("send_receive"),
                                 "messages_arrive_after_their_receive")
        self.assertEqual(result.stderr, "")
        self.assertIn("ok messages_arrive", self.output(result))

    def test_a_silent_x_server_is_never_called(self):
        script = """import socket, select, subprocess, sys
subprocess.run("PATH=$PATH:/usr/sbin ip link set lo up", shell=True, check=True)
listeners = [socket.create_server(("127.0.0.1", port)) for port in range(6000, 6010)]
subprocess.run(sys.argv[1:], check=True)
print("calls:", len(select.select(listeners, [], [], 0)[0]))"""
        job = [support.MPIEXEC, "-n", 2, "-bind-to", "core", suite("communicators")]
        self.assertIn("calls: 0", self.contained(sys.executable, "-c", script, *job))

    def test_polling_loops_give_way(self):
        self.contained(support.MPIEXEC, "-n", 2, support.compiled("tests/containers/polling.c"))

    def test_the_quota_is_seen(self):
        program = support.compiled("tests/containers/quota.c", support.TOP / "core/job/resources.c")
        self.assertEqual(self.contained(program), "1\n")

    def without(self, folder, script, *command):
        """Runs a script that has an empty folder in place of this one."""
        return support.run(*UNSHARE, "sh", "-ec", f'mount -t tmpfs none "$0"; {script}', folder,
                           *command)

    def test_ranks_that_outnumber_the_quota_are_told_so(self):
        ask = "echo cmd=get key=tern-welcome >&$PMI_FD; head -n 1 <&$PMI_FD"
        result = support.run(*UNSHARE, "sh", "-ec", f'({QUOTA}); exec "$@"', "sh", support.MPIEXEC,
                             "-n", 2, "bash", "-c", ask)
        # In a struct pmi_welcome, `crowded` follows 24 bytes of id and secret.
        self.assertRegex(self.output(result), r"value=\w{48}01")

    def test_mpiexec_needs_no_proc(self):
        job = [support.MPIEXEC, *FAKE_SSH, "-host", "a", "echo", "b"]
        self.assertEqual(self.output(self.without("/proc", '"$@"', *job)), "b\n")

    def test_closed_descriptors_need_dev_null(self):
        result = self.without("/dev", '"$@" <&-', support.MPIEXEC, "true")
        self.assert_fails(result, 1, "/dev/null: No such file")

    def test_drop_in_names_what_is_not_installed(self):
        libraries = support.PREFIX / "lib"
        module = shutil.copy(libraries / "tern/drop-in.so", self.scratch)
        job = [support.MPIEXEC, "--drop-in", actor()]
        self.assert_fails(self.without(libraries, '"$@"', *job), 127, r"cannot read \S+drop-in.so")
        result = self.without(libraries, 'install -Dt "$0/tern" "$1"; shift; "$@"', module, *job)
        self.assert_fails(result, 126, "libmpi.so.12, which this Tern was configured without")


class Limits(support.TestCase):
    def limited(self, limit):
        return support.mpiexec("-n", 4, "sh", "-c", f'ulimit {limit}; exec "$0"',
                               suite("collective_edges"))

    def assert_named_or_harmless(self, limits, cause):
        results = [self.limited(limit) for limit in limits]
        for result in filter(lambda r: r.returncode, results):
            self.assertRegex(result.stderr, cause + "|shared libraries")
            self.assertNotIn("signal", result.stderr)
        self.assertTrue(any("tern: " in result.stderr for result in results))

    def test_running_out_of_descriptors(self):
        self.assert_named_or_harmless([f"-n {count}" for count in range(4, 16)], "open files")

    def test_running_out_of_memory(self):
        self.assert_named_or_harmless([f"-v {megabytes << 10}" for megabytes in range(8, 72, 6)],
                                      "memory|cannot start the helper")

    @support.slow
    @unittest.skipUnless(shutil.which("valgrind"), "valgrind is not installed")
    def test_valgrind_finds_nothing(self):
        valgrind = ["valgrind", "-q", "--leak-check=full", "--error-exitcode=9"]
        for transport in support.TRANSPORTS:
            for name in "requests", "collective_edges":
                result = support.run(*support.over(transport), support.MPIEXEC, "-n", 2, *valgrind,
                                     suite(name), timeout=300)
                self.output(result)
                self.assertNotIn("==", result.stderr)

    @support.slow
    @unittest.skipUnless(shutil.which("valgrind"), "valgrind is not installed")
    def test_valgrind_finds_the_programs_own_leak(self):
        program = support.compiled("tests/containers/leaking.c")
        result = support.mpiexec("-n", 2, "valgrind", "-q", "--leak-check=full", program)
        self.assertEqual(result.stderr.count("lost in loss record"), 2, result.stderr)
        self.assertEqual(result.stderr.count("1,234 bytes in 1 blocks are definitely lost"), 2)
