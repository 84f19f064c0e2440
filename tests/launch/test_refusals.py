"""When the system refuses something, the job ends at once, says why, and leaves no process."""

from tests.support import MPIEXEC, compiled, denying

from .jobs import PRETEND, TestCase, actor

PRIVATE_EXPEDITED, GLOBAL_EXPEDITED = 8, 2  # commands of membarrier(2)


class Refusals(TestCase):
    def outcome(self, *command):
        job = self.start_command(*command)
        errors = job.communicate(timeout=30)[1]
        self.assert_gone(job)
        return job.returncode, errors

    def assert_ends(self, command, message):
        status, errors = self.outcome(*command)
        self.assertEqual(status, 1, errors)
        self.assertRegex(errors, message)

    def test_mpiexec_names_a_call_that_fails(self):
        for call, message in [
            ("getrandom", "cannot get random bytes"),
            ("signalfd4", "cannot watch signals"),
            ("socketpair", "cannot make a link to a"),
            ("clone", "cannot start a proxy for a"),
            ("ppoll", "cannot wait for events"),
            ("pipe2", "cannot start rank 0 on a"),
        ]:
            self.assert_ends([*denying(call), MPIEXEC, *PRETEND, "-host", "a", "sleep", 60],
                             f"mpiexec: {message}.*: Operation not permitted")

    def test_a_proxy_that_cannot_fork_says_so(self):
        self.assert_ends([*denying("clone"), MPIEXEC, "--proxy"], "cannot start a proxy: Operation")

    def test_a_rank_names_a_call_that_fails(self):
        for call, message in [
            ("getrandom", "cannot get random bytes"),
            ("epoll_create1", "cannot create the helper thread's descriptors"),
            ("epoll_ctl", "cannot watch descriptor"),
            ("clone3", "cannot start the helper thread"),
        ]:
            self.assert_ends([MPIEXEC, "-n", 2, *denying(call), actor()],
                             f"tern: .*{message}.*: Operation not permitted")

    def test_a_membarrier_that_fails_is_never_taken_for_a_fence(self):
        for command, program, test, message in [
            (PRIVATE_EXPEDITED, "threads", "no_thread_starves", "worked at start-up and now fails"),
            (GLOBAL_EXPEDITED, "window_contention", "long_and_single_updates_lose_nothing",
             "offers membarrier, but it fails"),
        ]:
            self.assert_ends([MPIEXEC, "-n", 2, *denying(f"membarrier={command}"),
                              compiled(f"tests/mpi/{program}.c", "-pthread", "-lm"), test], message)

    def test_mpiexec_runs_out_of_memory(self):
        self.assert_ends(["prlimit", f"--data={8 << 20}", MPIEXEC, "-n", 1 << 22, "true"],
                         "out of memory: cannot allocate 4194304 x 4 bytes")

    def test_mpiexec_runs_out_of_descriptors_at_any_step(self):
        job = [MPIEXEC, *PRETEND, "-hosts", "a:2,b:2", "true"]
        for limit in range(4, 40):
            status, errors = self.outcome("prlimit", f"--nofile={limit}", *job)
            if status == 0:
                break
            self.assertEqual(status, 1, errors)
            self.assertIn("Too many open files", errors)
            self.assertNotIn("ssh", errors)
        self.assertEqual((status, limit > 4), (0, True))
