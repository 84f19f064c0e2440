"""A deadlock is explained and ends the job, and nothing else does."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from tests import support

from . import jobs
from .jobs import mpiexec, stuck

OUTSIDE = {"accept": "MPI_Comm_accept", "connect": "MPI_Comm_connect", "file": "computing",
           "generalized": "MPI_Wait", "poll": "computing"}


def two_ranks(transport, name):
    """On two hosts, where the transport can. A verdict is due within 10 s."""
    layout = ["-n", 2] if transport == "shm" else ["--launcher", "local", "-hosts", "a,b"]
    return [*support.over(transport), *mpiexec(*layout, *stuck(name), seconds=10)]


def is_stopped(pid):
    return all(") T " in stat.read_text() for stat in Path(f"/proc/{pid}/task").glob("*/stat"))


class Proofs(jobs.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for transport in support.TRANSPORTS:
            for name in "send", "tag", "mismatch":
                cls.start((name, transport), *two_ranks(transport, name))
        cls.start("funneled", *two_ranks("shm", "funneled"))
        cls.start("various", *mpiexec("-n", 11, *stuck("various")))
        cls.start("crowd", *mpiexec("-n", 40, *stuck("mismatch")))
        cls.start("scattered", *mpiexec(*cls.scattered_programs()), PATH="/nonexistent")
        cls.start("kept", *mpiexec("-n", 2, *stuck("tag")), TERN_KEEP_DEADLOCKED="1")

    @classmethod
    def scattered_programs(cls):
        """Of 22 ranks, the even ones share a program, and each odd one has a copy of its own."""
        program, job = stuck("mismatch")
        words = []
        for index in range(11):
            copy = shutil.copy(program, f"{cls.folder}/copy{index}")
            words += [program, job, ":", copy, job, ":"]
        return words[:-1]

    def reports(self, name):
        return [self.report((name, transport), 1) for transport in support.TRANSPORTS]

    def test_sends_that_meet_head_to_head(self):
        for report in self.reports("send"):
            self.assertIn("deadlock: every rank waits in MPI", report)
            self.assertIn("ranks 0-1: in MPI_Send", report)
            self.assertRegex(report, r"rank 0 \(.*\) waits for rank 1 to receive 1048576 bytes, "
                                     "tag 7, on MPI_COMM_WORLD")

    @jobs.needs_tail_calls
    def test_the_caller_is_named_with_its_line(self):
        for report in self.reports("send"):
            self.assertRegex(report, r"in MPI_Send, called from send_first \(stuck.c:\d+\)")

    def test_a_near_miss_and_a_rank_that_has_finalized(self):
        for report in self.reports("tag"):
            self.assertIn("rank 0: in MPI_Finalize", report)
            self.assertIn("from rank 0 (1 in the communicator), tag 6, on reversed", report)
            self.assertIn("has not received 4 bytes from rank 0, tag 5, on reversed", report)

    def test_mismatched_collectives(self):
        for report in self.reports("mismatch"):
            self.assertIn("rank 0: in MPI_Barrier", report)
            self.assertIn("rank 1: in MPI_Allreduce", report)

    def test_each_kind_of_wait_is_described(self):
        report = self.report("various", 1)
        for rank, awaited in enumerate([
            "a message from any rank, any tag, on an unnamed communicator of 11 ranks",
            "MPI_Win_post from rank 0 in a window",
            "the other ranks to call MPI_Comm_idup",
            'the other ranks, in a collective access to "file"',
            "a message from rank 5, tag 2",
            "a partitioned transfer with rank 6, tag 3",
            r"a message from rank 7, tag 4.* \(or another of 2 requests\)",
            "buffered sends to be received",
            ".*buffered",
            r"rank 8 to make the same call \(12 bytes\)",
            "1 buffered or freed sends that nobody has received",
        ]):
            self.assertRegex(report, rf"rank {rank} \(\S+\) waits for {awaited}")

    def test_a_thread_that_may_not_call_mpi_is_no_excuse(self):
        self.assertIn("mpiexec: deadlock", self.report("funneled", 1))

    def assert_fits_a_screen(self, ranks, report):
        self.assertIn(f"ranks 0,2-{ranks - 1}: in MPI_Barrier", report)
        self.assertIn("rank 1: in MPI_Allreduce", report)
        self.assertLess(report.count("\n"), 24)

    def test_many_ranks_fit_a_screen(self):
        self.assert_fits_a_screen(40, self.report("crowd", 1))

    def test_long_lists_of_ranks_and_places_are_cut(self):
        report = self.report("scattered", 1)
        self.assertIn("ranks 0,2,4,6,8,10 and 5 more: in MPI_Barrier", report)
        self.assertIn("2 more ranks are at other places", report)

    def test_without_addr2line_the_caller_is_an_offset(self):
        self.assertRegex(self.report("scattered", 1), r"rank 3: .*, called from copy1\+0x\w+\n")

    @support.slow
    def test_thousand_ranks_fit_a_screen(self):
        self.start("thousand", *mpiexec("-n", 1000, *stuck("mismatch"), seconds=300))
        self.assert_fits_a_screen(1000, self.report("thousand", 1))

    def test_a_deadlocked_job_can_be_kept(self):
        job = self.jobs["kept"]
        self.assertTrue(any("the job is kept alive" in line for line in job.stderr))
        self.assertIsNone(job.poll())


class NoProofs(jobs.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name in OUTSIDE:
            cls.start(name, *mpiexec("-n", 2, *stuck(name), seconds=5))
        cls.start("compute", *mpiexec("-n", 2, *stuck("compute")), TERN_STALL_SECONDS="1")
        cls.start("alone", "timeout", 40, *stuck("thread"), TERN_STALL_SECONDS="1")
        cls.start("timeout", *mpiexec("-n", 2, *stuck("compute"), seconds=2))
        cls.start("stop", *mpiexec("-n", 2, *stuck("stop")))
        cls.start("thread", *mpiexec("-n", 2, *stuck("thread")), TERN_SUSPECT_SECONDS="1")
        asked = cls.start("asked", *mpiexec("-n", 3, *stuck("compute")))
        for _ in range(3):
            asked.stdout.readline()
        time.sleep(1)
        asked.send_signal(signal.SIGQUIT)

    def test_a_rank_that_computes(self):
        self.assertRegex(self.report("compute", 0),
                         r"^tern: rank 1 \(.*\): after 1 s, "
                         r"MPI_Barrier still waits for rank 0 .*\n$")

    def test_a_rank_tells_its_part_without_mpiexec(self):
        self.assertIn("after 1 s, MPI_Recv still waits for", self.report("alone", 0))

    def test_a_wait_for_something_outside_the_job(self):
        for name, doing in OUTSIDE.items():
            report = self.report(name, 124)
            self.assertIn(doing, report)
            self.assertNotIn("deadlock", report)

    def test_a_stopped_rank(self):
        job = self.jobs["stop"]
        pids = [int(job.stdout.readline()) for _ in range(2)]
        self.jobs["compute"].wait()
        self.assertIsNone(job.poll())
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
        self.assertEqual(self.report("stop", 0), "")

    def test_another_thread_makes_it_a_suspicion(self):
        self.assertEqual(self.report("thread", 0).count("possible deadlock"), 1)

    def test_a_live_job_can_be_asked(self):
        report = self.report("asked", 0)
        self.assertIn("rank 0: computing", report)
        self.assertIn("ranks 1-2: in MPI_Barrier, called from compute", report)

    def test_a_job_that_runs_out_of_time_is_shown(self):
        self.assertIn("rank 1: in MPI_Barrier", self.report("timeout", 124))


class Silence(jobs.TestCase):
    def test_a_stopped_rank_is_shown_as_silent_and_its_late_answer_is_dropped(self):
        job = self.start("idle", *mpiexec(*stuck("idle")))
        pid = int(job.stdout.readline())
        os.kill(pid, signal.SIGSTOP)
        self.assert_soon(lambda: is_stopped(pid), 10, "the rank has not stopped")
        job.send_signal(signal.SIGQUIT)
        job.stderr.readline()
        self.assertIn("rank 0: no answer; stopped", job.stderr.readline())
        job.send_signal(signal.SIGQUIT)
        time.sleep(0.1)
        os.kill(pid, signal.SIGCONT)
        job.stderr.readline()
        self.assertIn("rank 0: computing", job.stderr.readline())


class Stalls(jobs.TestCase):
    """What a rank says of a long wait that then ends well."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        settings = {"TERN_STALL_SECONDS": "1", "TERN_TRANSPORTS": "tcp"}
        cls.start("sync", *mpiexec("-n", 2, *stuck("sync")), **settings)
        cls.start("get", *mpiexec("-n", 2, *stuck("get")), stdin=subprocess.PIPE, **settings)
        library = f"{cls.folder}/libstuck.so"
        for arguments in (["-shared", "-fPIC", "-D_GNU_SOURCE", support.TOP / "tests/hangs/stuck.c",
                           "-o", library], [library, "-o", f"{cls.folder}/stuck"]):
            support.run(support.PREFIX / "bin/mpicc", *arguments, check=True)
        cls.lying = cls.start("lying", *mpiexec("-n", 2, "./stuck", "lying"), **settings)
        cls.first_line = cls.lying.stderr.readline()
        cls.lying.send_signal(signal.SIGQUIT)

    def test_the_first_messages_that_lie_unreceived_are_named(self):
        self.assertRegex(self.first_line,
                         ";has not received 2 bytes from rank 0, sent by a collective call.*"
                         ";has not received 1 bytes from rank 0, tag 1.*;and 2 more messages")

    def test_each_thread_is_shown_with_a_caller_in_a_shared_library(self):
        report = self.report("lying", 0)
        self.assertIn("also, in MPI_Recv, waits for a message from rank 0, tag 9", report)
        self.assertRegex(report, "in MPI_Recv, called from await_the_release")

    def test_a_wait_without_a_description(self):
        self.assertIn("MPI_File_sync still waits for other ranks", self.report("sync", 0))

    def test_a_one_sided_request(self):
        job = self.jobs["get"]
        target = int(job.stdout.readline())
        os.kill(target, signal.SIGSTOP)
        self.assert_soon(lambda: is_stopped(target), 10, "the rank has not stopped")
        print(file=job.stdin, flush=True)
        self.assertTrue(any("a one-sided operation on rank 1" in line for line in job.stderr))
        job.send_signal(signal.SIGQUIT)
        self.assertTrue(any("the transport has not finished" in line for line in job.stderr))
        os.kill(target, signal.SIGCONT)
        self.report("get", 0)


class Crashes(jobs.TestCase):
    def test_one_line_names_a_crash_within_2_seconds(self):
        job = self.start("crash", *two_ranks("tcp", "crash"))
        job.stdout.readline()
        job.wait(timeout=2)
        self.assertEqual(self.report("crash", 139),
                         "mpiexec: rank 1 (b) was killed by signal 11 (Segmentation fault)\n")
