"""Standard input and output."""

import collections
import hashlib
import os
import pty
import random
import subprocess
import time

from tests.support import MPIEXEC, mpiexec, run

from .jobs import FAKE_SSH, PRETEND, TestCase, actor

DATA = random.Random(1).randbytes(1 << 20) * 16


class Input(TestCase):
    def test_any_size_reaches_rank_0_alone(self):
        sums = [hashlib.md5(data).hexdigest() for data in (DATA, b"")]
        for where in [[], [*FAKE_SSH, "-hosts", "a,b"]]:
            result = mpiexec(*where, "-l", "-n", 2, "md5sum", input=DATA, text=False)
            self.assertEqual(sorted(self.output(result).decode().splitlines()),
                             [f"[0] {sums[0]}  -", f"[1] {sums[1]}  -"])

    def test_input_that_is_not_read_holds_nothing_up(self):
        with open("/dev/zero") as endless:
            self.assertEqual(self.output(mpiexec("-n", 2, "echo", "a", stdin=endless)), "a\na\n")

    def test_closed_descriptors(self):
        self.assertEqual(self.output(run("sh", "-c", '"$0" echo a <&- 2>&-', MPIEXEC)), "a\n")

    def test_a_prompt_shows_before_its_answer(self):
        script = 'printf "Name? "; read name; echo "Hello, $name"'
        for program in [["sh", "-c", script], ["-n", 2, actor(), "ask"]]:
            job = self.start(*program)
            self.assertEqual(job.stdout.read(6), "Name? ")
            self.assertEqual(job.communicate("you\n")[0], "Hello, you\n")

    def test_a_prompt_shows_after_a_long_text(self):
        job = self.start("sh", "-c", 'env printf "%3000s\\nName? " ""; read name')
        self.assertEqual(job.stdout.read(3007)[-6:], "Name? ")
        self.assertEqual((job.communicate("you\n")[0], job.wait()), ("", 0))

    def test_input_that_cannot_be_read_is_named_unless_it_is_nohups(self):
        self.assert_fails(run("sh", "-c", '"$0" cat </', MPIEXEC), 0, "cannot read .*a directory")
        self.assert_fails(run("sh", "-c", '"$0" cat 0>/dev/null', MPIEXEC), 0, r"\A\Z")

    def start_on_terminal(self, *command):
        """Returns the process, and the descriptor that stands for its keyboard."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        job = self.start_command(*command, stdin=theirs, start_new_session=True,
                                 preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)))
        os.close(theirs)
        return job, ours

    def test_a_job_in_the_background_leaves_the_terminal_alone(self):
        script = 'read go; set -m; "$0" echo ran & wait $!; echo $?; read line; echo $line'
        shell, keyboard = self.start_on_terminal("sh", "-c", script, MPIEXEC)
        os.write(keyboard, b"go\nfor the shell\n")
        self.assertEqual(shell.communicate(timeout=30)[0], "ran\n0\nfor the shell\n")

    def test_a_terminal_gives_input_and_one_interrupt(self):
        script = 'trap "echo interrupted" INT; read line; echo $line; while :; do sleep 0.05; done'
        job, keyboard = self.start_on_terminal(MPIEXEC, "--timeout", 30, "sh", "-c", script)
        os.write(keyboard, b"ready\n")
        self.await_lines(job, 1)
        os.write(keyboard, b"\x03")
        self.assertEqual((job.stdout.read(), job.wait()), ("interrupted\n", 130))


class Output(TestCase):
    def test_bytes_pass_unchanged(self):
        result = mpiexec(*FAKE_SSH, "-host", "a", "cat", input=DATA, text=False)
        self.assertTrue(self.output(result) == DATA)

    def test_long_lines_neither_mix_nor_vanish_at_an_abort(self):
        job = self.start(*PRETEND, "-hosts", "a:4,b:4", actor(), "chatter", 5, 9,
                         stderr=subprocess.STDOUT)
        lines = collections.Counter(job.stdout.read().splitlines())
        self.assertEqual([lines[letter * 10000] for letter in "abcdefgh"], [50] * 8)
        self.assertEqual(job.wait(), 9)

    def test_streams_stay_apart_and_take_tags(self):
        result = mpiexec("--tag-output", "sh", "-c", r"printf 'a\n\nb'; printf 'c\nd'; echo e >&2")
        self.assertEqual((result.stdout, result.stderr), ("[0] a\n[0] \n[0] bc\n[0] d", "[0] e\n"))

    def test_last_lines_without_a_newline_do_not_join(self):
        self.assertEqual(self.output(mpiexec("-n", 3, "printf", "a")), "a\na\na")

    def test_an_unfinished_line_does_not_silence_other_ranks(self):
        job = self.start("sh", "-c", "printf 'Name? '; read name", ":", "sh", "-c",
                         'until [ -e "$0" ]; do sleep 0.01; done; echo news', self.scratch / "go")
        self.assertEqual(job.stdout.read(6), "Name? ")
        (self.scratch / "go").touch()
        self.assertEqual(job.stdout.read(6), "\nnews\n")

    def test_a_line_that_a_full_buffer_has_cut_stays_whole(self):
        script = 'env printf "%3000s\\n$0" ""; sleep 1.3; echo "$0"'
        ranks = ["sh", "-c", script, "a", ":", "sh", "-c", script, "b"]
        with open(self.scratch / "log", "w") as log:
            to_file = self.start(*ranks, stdout=log)
        to_pipe = self.start("true", ":", *ranks)
        self.assertEqual(sorted(to_pipe.communicate()[0].split()), ["aa", "bb"])
        self.assertEqual(to_file.wait(), 0)
        self.assertEqual(sorted((self.scratch / "log").read_text().split()), ["aa", "bb"])

    def test_progress_shows_in_a_file_after_a_burst(self):
        script = 'env printf "%3000s\\nworking" ""; sleep 0.1; printf .; read line'
        with open(self.scratch / "log", "w") as log:
            job = self.start("sh", "-c", script, ":", "true", stdout=log)
        self.assert_soon(lambda: (self.scratch / "log").read_text().endswith("working."), 10,
                         "the dot does not show")
        job.communicate("\n")

    def test_the_cause_of_a_failure_is_near_the_end_though_output_was_backed_up(self):
        for ending, cause in [("exit 3", "exited with status 3"), ("kill -KILL $$", "signal 9")]:
            job = self.start("sh", "-c", f"seq 300000; {ending}", stderr=subprocess.STDOUT)
            time.sleep(0.5)
            text = job.communicate()[0]
            self.assertEqual(sum(line.isdigit() for line in text.splitlines()), 300000)
            self.assertIn(cause, text[-5000:])

    def test_a_cut_line_survives_the_loss_of_its_host(self):
        script = 'env printf "%3000s\\nlast" ""; sleep 60'
        job = self.start(*PRETEND, "-host", "a", "sh", "-c", "read line; kill -KILL $PPID", ":",
                         "sh", "-c", script)
        job.stdout.readline()
        self.assertEqual((job.communicate("\n")[0], job.wait()), ("last", 1))

    def test_bytes_reach_a_file_unchanged(self):
        data = DATA[:1 << 20] + bytes(1 << 20)
        self.output(run("sh", "-c", '"$0" cat >"$1"', MPIEXEC, self.scratch / "copy", input=data,
                        text=False))
        self.assertTrue((self.scratch / "copy").read_bytes() == data)

    def test_a_slow_reader_loses_nothing_when_the_job_fails(self):
        job = self.start("sh", "-c", "head -c 1500000 /dev/zero; exit 3")
        time.sleep(2)
        self.assertEqual((len(job.stdout.read()), job.wait()), (1500000, 3))

    def test_output_of_a_ranks_child_is_awaited(self):
        result = mpiexec("sh", "-c", "(sleep 0.1; echo late) &")
        self.assertEqual(self.output(result), "late\n")

    def test_a_reader_that_leaves_ends_the_job(self):
        job = self.start("-n", 2, "yes", "ready")
        self.await_lines(job, 1)
        job.stdout.close()
        self.assertEqual((job.stderr.read(), job.wait()), ("", 141))

    def test_a_full_disk_is_an_error(self):
        result = run("sh", "-c", '"$0" echo a >/dev/full', MPIEXEC)
        self.assert_fails(result, 1, "cannot write the job's output: No space left")
