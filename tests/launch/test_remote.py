"""Hosts that are reached through a remote shell."""

import os
import shutil
import struct
import unittest
from pathlib import Path

from tests.support import MPIEXEC, TOP, mpiexec, run

from .jobs import FAKE_SSH, TestCase, actor, processes

AWKWARD = [b"", b"a b", b"'\"\\", b"$(echo a) `id` $HOME *", b"line\nbreak\r", b"\xff\xfe", b"-n"]


class Remote(TestCase):
    def remote(self, *arguments, **options):
        return self.output(mpiexec(*FAKE_SSH, "-host", "a", *arguments, **options))

    def test_arguments_arrive_byte_for_byte(self):
        self.assertEqual(self.remote("printf", r"%s\0", *AWKWARD, text=False).split(b"\0")[:-1],
                         AWKWARD)

    def test_the_environment_arrives_byte_for_byte(self):
        value = b"".join(AWKWARD)
        text = self.remote("-x", b"B=" + value, "printenv", "A", "B", "HOSTNAME", text=False,
                           env={"A": value.decode(errors="surrogateescape"), "HOSTNAME": "root"})
        self.assertEqual(text, value + b"\n" + value + b"\na\n")

    def test_ranks_start_in_our_directory(self):
        self.assertEqual(self.remote("pwd", "-P", cwd=self.scratch), f"{self.scratch.resolve()}\n")

    def test_mpiexec_may_lie_in_any_folder(self):
        folder = self.scratch / "it's $a folder"
        folder.mkdir()
        result = run(shutil.copy(MPIEXEC, folder), *FAKE_SSH, "-host", "a", "echo", "b")
        self.assertEqual(self.output(result), "b\n")

    def test_hosts_past_the_fanout_are_started_by_others(self):
        options = [*FAKE_SSH, "-hosts", "a,b,c,d,localhost,e,f,g"]
        env = {"TERN_LAUNCH_FANOUT": "2"}
        result = mpiexec(*options, "sh", "-c", "echo $PMI_RANK$ROUTE", env=env)
        self.assertEqual(sorted(self.output(result).split()),
                         "0/a 1/b 2/a/c 3/a/d 4 5/b/e 6/b/f 7/a/c/g".split())
        self.assertEqual([r["neighbours"] for r in self.describe(*options, env=env)], ["1"] * 8)
        self.assert_fails(mpiexec(*options, actor(), "exit", 7, 5, env=env), 5, r"rank 7 \(g\)")

    def test_the_setting_replaces_ssh_too(self):
        result = mpiexec("-host", "a", "printenv", "ROUTE",
                         env={"TERN_LAUNCHER_EXEC": f"env ROUTE=words '{FAKE_SSH[1]}'"})
        self.assertEqual(self.output(result), "words/a\n")

    def test_a_login_message_does_no_harm(self):
        result = mpiexec(*FAKE_SSH, "-host", "chatty", "echo", "a")
        self.assertEqual((self.output(result), result.stderr), ("a\n", "Welcome to chatty\n"))

    def test_a_host_that_refuses_ends_the_job(self):
        result = mpiexec(*FAKE_SSH, "-hosts", "a,refusing", actor())
        self.assert_fails(result, 1, "connection refused\n.*cannot start on refusing")

    def test_a_silent_host_ends_the_job(self):
        result = mpiexec(*FAKE_SSH, "-hosts", "a,silent", actor(), env={"TERN_LAUNCH_SECONDS": "1"})
        self.assert_fails(result, 1, "no answer from silent in 1 s")

    def test_the_secret_is_on_no_command_line_and_in_no_environment(self):
        ask = "echo 'cmd=get key=tern-welcome' >&$PMI_FD; head -n 1 <&$PMI_FD; read line"
        job = self.start(*FAKE_SSH, "-host", "a", "bash", "-c", ask)
        secret = job.stdout.readline().partition("value=")[2][16:48]
        self.assertRegex(secret, "^(?!0{32})[0-9a-f]{32}$")
        for pid in processes(job):
            for name in ["cmdline", "environ"]:
                path = Path(f"/proc/{pid}/{name}")
                text = run("cat", path, text=False).stdout
                self.assertNotIn(secret.encode(), text)
                self.assertNotIn(bytes.fromhex(secret), text)

    def test_a_missing_srun_is_named(self):
        result = mpiexec("--launcher", "slurm", "-host", "a", "true", env={"PATH": "/nonexistent"})
        self.assert_fails(result, 1, "cannot run the launcher for a: No such.*\n.*`srun` must")


class Proxy(TestCase):
    """The test stands where mpiexec would."""

    def test_a_plan_that_is_cut_short_is_refused(self):
        greeting = mpiexec("--proxy", text=False).stdout.splitlines(keepends=True)[0]
        empty_plan = struct.pack("4i", 0, 0, 0, 0) + b"\n"
        result = mpiexec("--proxy", input=greeting + empty_plan, text=False)
        self.assertEqual(result.stderr, b"mpiexec: the job's description is cut short\n")

    def test_one_that_cannot_write_ends_with_its_link(self):
        guard = self.start_command("sh", "-c", 'exec "$0" --proxy >/dev/full', MPIEXEC)
        guard.communicate(timeout=10)
        self.assert_gone(guard)

    def test_one_that_waits_for_its_plan_ends_with_its_guard(self):
        guard = self.start_command(MPIEXEC, "--proxy")
        self.assertIn("this is a link", guard.stdout.readline())
        guard.kill()
        self.assert_gone(guard)


class RealSsh(TestCase):
    """With a fan-out of 1 or 2, h5 is five or two logins away."""

    CLUSTER = TOP / "tests/launch/ssh-cluster"
    LAUNCH = [MPIEXEC, "--timeout", 60, "-hosts", "h1,h2,h3,h4,h5"]

    @classmethod
    def setUpClass(cls):
        if os.geteuid() != 0 or not os.path.exists("/usr/sbin/sshd"):
            raise unittest.SkipTest("needs sshd, and root")
        trial = run("unshare", "--net", "--pid", "--mount-proc", "--fork", "true")
        if trial.returncode:
            raise unittest.SkipTest(f"no namespaces here: {trial.stderr.strip()}")

    def launch(self, *command, fanout=2, around=(), **options):
        return run(self.CLUSTER, *around, *self.LAUNCH, *command, timeout=90,
                   env={"TERN_LAUNCH_FANOUT": str(fanout)}, **options)

    def test_hosts_log_in_to_each_other_and_form_one_job(self):
        script = 'echo from $(hostname) ${SSH_CLIENT%% *}; exec "$0"'
        text = self.output(self.launch("sh", "-c", script, actor()))
        self.assertEqual([r["host"] for r in self.whole_job(text)], [f"h{n}" for n in range(1, 6)])
        callers = dict(line.split()[1:] for line in text.splitlines() if line.startswith("from"))
        self.assertEqual(callers, {"h1": "192.0.2.100", "h2": "192.0.2.100", "h3": "192.0.2.1",
                                   "h4": "192.0.2.1", "h5": "192.0.2.2"})

    def test_bytes_and_status_pass_through_every_level(self):
        data = bytes(range(256)) * 4096 + b"\n~.\n"
        script = r"""case $PMI_RANK in
            0) cat >&2 ;;
            4) printf '%s\0' "$@" "$B" ;;
        esac"""
        result = self.launch("-x", b"B=" + b"".join(AWKWARD), "sh", "-c", script, "_", *AWKWARD,
                             fanout=1, input=data, text=False)
        self.assertEqual(self.output(result).split(b"\0")[:-1], [*AWKWARD, b"".join(AWKWARD)])
        self.assertEqual(result.stderr, data)
        self.assert_fails(self.launch(actor(), "exit", 4, 5), 5, r"rank 4 \(h5\)")

    def test_nothing_is_left_when_mpiexec_is_killed(self):
        script = r"""
            exec 3< <(exec "$@")
            for host in 1 2 3 4 5; do read -r -u 3 || exit 3; done
            kill -KILL $!
            for tries in {1..100}; do
                grep -qsE '\((actor|mpiexec|ssh)\) [^Z]' /proc/[0-9]*/stat || exit 0
                sleep 0.1
            done
            exit 4"""
        self.output(self.launch(actor(), "hang", 4, around=["bash", "-c", script, "_"]))
