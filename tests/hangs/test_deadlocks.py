"""A deadlock is explained and ends the job, and nothing else does."""

import os
import signal
import subprocess
import time

from tests import support

NODES = ["--launcher", "local", "-hosts", "a:2,b:1"]
STANDIN = [support.TOP / "tests/standin/run", support.BUILD]
JOBS = {
    "send": (["-n", 2, "send"], {}),
    "send_tcp": ([*NODES, "send"], {"TERN_TRANSPORTS": "tcp"}),
    "send_verbs": ([*NODES, "send"], {}),
    "crowd": (["-n", 40, "mismatch"], {}),
    "tag": (["-n", 2, "tag"], {}),
    "kept": (["-n", 2, "tag"], {"TERN_KEEP_DEADLOCKED": "1"}),
    "compute": (["-n", 2, "compute"], {"TERN_STALL_SECONDS": "1"}),
    "asked": (["-n", 3, "compute"], {}),
    "timeout": (["--timeout", 2, "-n", 2, "compute"], {}),
    "stop": (["-n", 2, "stop"], {}),
    "thread": (["-n", 2, "thread"], {"TERN_SUSPECT_SECONDS": "1"}),
}


class Deadlocks(support.TestCase):
    """The jobs mostly sleep, so they all run at once."""

    @classmethod
    def setUpClass(cls):
        program = support.compiled("tests/hangs/stuck.c", "-g", "-O0", "-pthread")
        cls.jobs = {}
        for name, ([*options, job], env) in JOBS.items():
            wrapper = STANDIN if name == "send_verbs" else []
            command = [*wrapper, support.MPIEXEC, "--timeout", 40, *options, program, job]
            cls.jobs[name] = subprocess.Popen(
                map(str, command), env=os.environ | env, text=True, stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            cls.addClassCleanup(cls.end, cls.jobs[name])
        for _ in range(3):
            cls.jobs["asked"].stdout.readline()
        time.sleep(1)
        cls.jobs["asked"].send_signal(signal.SIGQUIT)

    @staticmethod
    def end(job):
        with job:
            job.terminate()

    def report(self, name, status):
        report = self.jobs[name].stderr.read()
        self.assertEqual(self.jobs[name].wait(), status, report)
        return report

    def test_sends_that_meet_head_to_head(self):
        for name in "send", "send_tcp", "send_verbs":
            report = self.report(name, 1)
            self.assertIn("deadlock: every rank waits in MPI", report)
            self.assertRegex(report,
                             r"ranks 0-\d: in MPI_Send, called from send_first \(stuck.c:\d")
            self.assertRegex(report, r"rank 0 \(.*\) waits for rank 1.* to receive 1048576 bytes, "
                                     "tag 7, on MPI_COMM_WORLD")

    def test_a_near_miss_and_a_rank_that_has_finalized(self):
        report = self.report("tag", 1)
        self.assertIn("rank 0: in MPI_Finalize", report)
        self.assertIn("from rank 0 (1 in the communicator), tag 6, on reversed", report)
        self.assertIn("has not received 4 bytes from rank 0, tag 5, on reversed", report)

    def test_mismatched_collectives_fit_a_screen(self):
        report = self.report("crowd", 1)
        self.assertIn("ranks 0,2-39: in MPI_Barrier", report)
        self.assertIn("rank 1: in MPI_Allreduce", report)
        self.assertLess(report.count("\n"), 24)

    def test_a_deadlocked_job_can_be_kept(self):
        job = self.jobs["kept"]
        self.assertTrue(any("the job is kept alive" in line for line in job.stderr))
        self.assertIsNone(job.poll())

    def test_a_rank_that_computes_is_no_deadlock(self):
        self.assertRegex(self.report("compute", 0),
                         r"^tern: rank 1 \(.*\): after 1 s, "
                         r"MPI_Barrier still waits for rank 0 .*\n$")

    def test_a_stopped_rank_is_no_deadlock(self):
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
