"""Exit statuses, signals, and what is left when something dies."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

from tests.support import FULL, mpiexec

from .jobs import FAKE_SSH, PRETEND, TestCase, actor, processes

TWO_HOSTS = [*PRETEND, "-hosts", "a:2,b:2"]
IDLE = "while :; do sleep 0.05; done"
# Each rank hides behind a shell, beside a process that has left its group and ignores SIGTERM.
STUBBORN = ["sh", "-c", '(trap "" TERM; exec setsid sleep 60) & "$0" hang 0; sleep 60']


def named(job, name):
    found = []
    for pid in processes(job):
        with contextlib.suppress(OSError):
            found += [pid] * (Path(f"/proc/{pid}/comm").read_text() == name + "\n")
    return found


class Status(TestCase):
    def test_an_early_exit_always_names_its_rank(self):
        for _ in range(500 if FULL else 30):
            self.assert_fails(mpiexec("-n", 3, actor(), "exit", 1, 3), 3,
                              r"rank 1 \(\S+\) exited with status 3 before MPI_Finalize")

    def test_success_without_finalize_is_a_failure(self):
        self.assert_fails(mpiexec("-n", 2, actor(), "exit", 0, 0), 1, "before MPI_Finalize")

    def test_a_crash_names_rank_host_and_signal(self):
        for _ in range(200 if FULL else 10):
            self.assert_fails(mpiexec(*TWO_HOSTS, actor(), "raise", 3, signal.SIGKILL.value), 137,
                              r"rank 3 \(b\) was killed by signal 9 \(Killed\)")

    def test_abort_gives_its_code(self):
        for code, status in [(7, 7), (256, 1), (-1, 255), (0, 0)]:
            self.assert_fails(mpiexec("-n", 3, actor(), "abort", 2, code), status,
                              r"\Atern: rank 2 .*MPI_Abort.*\n\Z")

    def test_abort_keeps_what_was_printed_to_a_file(self):
        log = self.scratch / "log"
        result = mpiexec("sh", "-c", 'exec "$0" chatter 0 7 >"$1" 2>&1', actor(), log)
        self.assertEqual((result.returncode, log.read_text().count("a" * 10000)), (7, 50))
        self.assertIn("MPI_Abort", log.read_text())

    def test_a_failure_after_finalize_lets_the_others_finish(self):
        result = mpiexec("-n", 3, actor(), "return", 1, 4)
        self.assert_fails(result, 4, "rank 1 .* exited with status 4")
        self.assertEqual(result.stdout, "finished\n" * 2)

    def test_a_rank_that_never_starts_mpi_does_not_hang_the_others(self):
        self.assert_fails(mpiexec(actor(), ":", "true"), 1, "rank 1 .* without calling MPI_Init")

    def test_timeout(self):
        self.assert_fails(mpiexec("--timeout", 1, "-n", 2, actor(), "hang", 0), 124, "limit of 1 s")

    def test_a_variable_gives_the_timeout(self):
        self.assert_fails(mpiexec("sleep", 60, env={"MPIEXEC_TIMEOUT": "1"}), 124, "limit of 1 s")

    def test_a_crash_outranks_the_error_that_it_may_have_caused(self):
        meet = "echo cmd=barrier_in >&$PMI_FD; read -u $PMI_FD"
        result = mpiexec("bash", "-c", f"{meet}; echo cmd=abort exitcode=1 >&$PMI_FD", ":",
                         "bash", "-c", f"trap 'kill -KILL $$' TERM; {meet}; {IDLE}",
                         env={"TERN_GRACE_MILLISECONDS": "20000"})
        self.assert_fails(result, 137, "rank 1 .* was killed by signal 9")

    def test_a_wrapper_may_run_two_programs_in_turn(self):
        result = mpiexec(*TWO_HOSTS, "sh", "-c", '"$0" && "$0"', actor())
        self.assertEqual(self.output(result).count("sum=6"), 8)


class Signals(TestCase):
    def start_listeners(self, name):
        script = f'trap "echo caught" {name}; echo ready; {IDLE}'
        job = self.start(*FAKE_SSH, "-hosts", "localhost,a", "sh", "-c", script, process_group=0)
        self.await_lines(job, 2)
        return job

    def test_an_ending_signal_reaches_each_rank_once(self):
        job = self.start_listeners("INT")
        os.killpg(job.pid, signal.SIGINT)
        self.assertEqual((job.stdout.read(), job.wait()), ("caught\n" * 2, 130))
        self.assert_gone(job)

    def end_a_rank_that_saves_slowly(self, seconds, grace):
        script = f'trap "sleep {seconds}; echo saved; exit" TERM; echo ready; {IDLE}'
        job = self.start("sh", "-c", script, env={**os.environ, "TERN_GRACE_MILLISECONDS": grace})
        self.await_lines(job, 1)
        job.terminate()
        return job.stdout.read(), job.wait()

    def test_a_setting_gives_the_time_between_a_signal_and_the_kill(self):
        self.assertEqual(self.end_a_rank_that_saves_slowly(1.5, "20000"), ("saved\n", 143))
        self.assertEqual(self.end_a_rank_that_saves_slowly(20, "100"), ("", 143))

    def test_a_user_signal_does_not_end_the_job(self):
        job = self.start("-n", 2, "python3", "-c", "import signal as s; u = [s.SIGUSR1];"
                         "s.pthread_sigmask(s.SIG_BLOCK, u); print('ready', flush=True);"
                         "s.sigwait(u); print('caught')")
        self.await_lines(job, 2)
        job.send_signal(signal.SIGUSR1)
        self.assertEqual((job.stdout.read(), job.wait()), ("caught\n" * 2, 0))

    def test_a_rank_that_has_left_its_group_is_reached(self):
        job = self.start("python3", "-c", "import os, time; os.setpgid(0, os.getsid(0));"
                         "print('ready', flush=True); time.sleep(60)")
        self.await_lines(job, 1)
        job.send_signal(signal.SIGUSR1)
        self.assertEqual(job.wait(), 128 + signal.SIGUSR1)

    def test_suspending_mpiexec_suspends_the_ranks(self):
        job = self.start("sh", "-c", "echo $$; read line")
        stat = Path(f"/proc/{int(job.stdout.readline())}/stat")
        job.send_signal(signal.SIGTSTP)
        os.waitpid(job.pid, os.WUNTRACED)
        self.assert_soon(lambda: ") T " in stat.read_text(), 10, "the rank has not stopped")
        job.send_signal(signal.SIGCONT)
        job.communicate("\n")
        self.assertEqual(job.returncode, 0)

    def test_a_signal_is_served_while_nobody_reads_the_output(self):
        job = self.start("yes", "ready")
        self.await_lines(job, 1)
        job.terminate()
        self.assertEqual(job.wait(10), 143)
        self.assert_gone(job)


class Deaths(TestCase):
    def kill_at_depth(self, depth):
        """Below mpiexec come a host's guard, its proxy, and its ranks."""
        job = self.start(*TWO_HOSTS, *STUBBORN, actor())
        self.await_lines(job, 4)
        family = processes(job)
        victim = job.pid
        for _ in range(depth):
            victim = max(pid for pid, parent in family.items() if parent == victim)
        os.kill(victim, signal.SIGKILL)
        self.assert_gone(job)
        self.assertNotEqual(job.wait(), 0)
        return job.stderr.read()

    def test_of_mpiexec(self):
        self.kill_at_depth(0)

    def test_of_a_guard(self):
        self.assertRegex(self.kill_at_depth(1), "the proxy on [ab] got signal")

    def test_of_a_proxy(self):
        self.assertRegex(self.kill_at_depth(2), "lost the connection to [ab]")

    def test_of_a_rank(self):
        self.assertIn("was killed by signal 9", self.kill_at_depth(3))

    def test_of_a_rank_ends_the_job_though_another_host_is_frozen(self):
        job = self.start(*PRETEND, "-host", "a", "sh", "-c", "read line; exit 3", ":",
                         "-host", "b", "sh", "-c", "echo $PPID; sleep 60",
                         env={**os.environ, "TERN_GRACE_MILLISECONDS": "0"})
        proxy = int(job.stdout.readline())
        os.kill(proxy, signal.SIGSTOP)
        job.stdin.close()
        self.assertEqual(job.wait(10), 3)
        os.kill(proxy, signal.SIGCONT)
        self.assert_gone(job)

    def test_of_the_last_rank_takes_its_detached_children_along(self):
        script = "setsid sleep 60 >/dev/null 2>&1 & exit $0"
        failed, succeeded = (self.start("sh", "-c", script, status) for status in (3, 0))
        self.assertEqual((failed.wait(), succeeded.wait()), (3, 0))
        self.assert_gone(failed)
        self.assert_soon(lambda: len(processes(succeeded)) == 1, 10, "a detached child was killed")

    def test_of_a_rank_takes_along_what_a_finished_host_has_detached(self):
        detach = "setsid sleep 60 >/dev/null 2>&1 &"
        for status, survivors in [(3, 0), (0, 1)]:
            job = self.start(*PRETEND, "-host", "a", "sh", "-c", f"sleep 0.3; exit {status}", ":",
                             "-host", "b", "sh", "-c", detach)
            self.assertEqual(job.wait(), status)
            self.assert_soon(lambda: len(processes(job)) == survivors, 10, "wrong survivors")

    def test_of_a_rank_ends_the_job_while_nobody_reads_the_output(self):
        job = self.start(*FAKE_SSH, "-hosts", "a,b", "-n", 1, "sh", "-c", "read line; exit 3", ":",
                         "-n", 1, "yes", ":", "-n", 1, "yes",
                         env={**os.environ, "TERN_LAUNCH_FANOUT": "1"})
        time.sleep(0.5)
        job.stdin.close()
        self.assertRegex(job.stderr.readline(), r"rank 0 \(a\) exited with status 3")
        self.assert_soon(lambda: not named(job, "yes"), 10, "ranks are left")
        self.assertEqual((set(job.stdout.read()), job.wait()), ({"y", "\n"}, 3))

    def test_of_every_process_named_mpiexec(self):
        job = self.start(*TWO_HOSTS, *STUBBORN, actor())
        self.await_lines(job, 4)
        victims = named(job, "mpiexec")
        for stroke in signal.SIGSTOP, signal.SIGKILL:
            for pid in victims:
                os.kill(pid, stroke)
        self.assert_gone(job)

    def test_of_some_jobs_among_many_harms_no_other_and_leaves_no_file(self):
        chance = random.Random(1)
        before = set(os.listdir("/dev/shm"))
        program = ["-genv", "TMPDIR", self.scratch, "-n", 2, actor()]
        jobs = []
        for index in range(50):
            jobs.append(self.start(*program))
            if index % 3 == 0:
                time.sleep(chance.uniform(0, 0.01))
                jobs[-1].kill()
        for index, job in enumerate(jobs):
            output, errors = job.communicate()
            if index % 3:
                self.assertEqual((job.returncode, errors), (0, ""))
                self.whole_job(output)
            self.assert_gone(job)
        self.assertEqual(set(os.listdir("/dev/shm")) - before, set())
        self.assertEqual(os.listdir(self.scratch), [])
