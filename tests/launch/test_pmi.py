"""Each end of PMI-1, against another end that is slow, wrong or gone."""

import contextlib
import os
import socket
import time

from tests.support import mpiexec, run

from .jobs import TestCase, actor


class Server(TestCase):
    def ask(self, *requests, options=()):
        script = 'for line; do echo "$line" >&$PMI_FD; head -n 1 <&$PMI_FD; done'
        return mpiexec(*options, "bash", "-c", script, "_", *requests)

    def test_a_bad_put_or_get_fails_and_the_job_goes_on(self):
        result = self.ask("cmd=get_maxes", "cmd=put key=a value=" + "b" * 1025, "cmd=barrier_in",
                          "cmd=get key=a")
        self.assertRegex(self.output(result), "(?s)vallen_max=1024\n.*put_result rc=-1 .*too_long"
                                              ".*get_result rc=-1 msg=key_not_found")

    def test_drop_in_refuses_a_rank_that_speaks_like_mpich(self):
        self.assert_fails(self.ask("cmd=get_maxes", options=["--drop-in"]), 126,
                          "rank 0 on Tern: its program has an MPI library of its own")

    def test_garbage_is_named(self):
        for garbage in ["echo nonsense", "head -c 100000 /dev/zero"]:
            result = mpiexec("bash", "-c", f"{garbage} >&$PMI_FD; sleep 60")
            self.assert_fails(result, 1, "rank 0 sent a PMI request that is not supported")

    def test_replies_wait_for_a_slow_reader(self):
        script = """yes cmd=get_appnum | head -n 20000 >&$PMI_FD &
                    sleep 0.1; head -n 20000 <&$PMI_FD"""
        replies = self.output(mpiexec("bash", "-c", script))
        self.assertTrue(replies == "cmd=appnum rc=0 appnum=0\n" * 20000)

    def test_a_rank_that_leaves_a_barrier_holds_up_no_other(self):
        enter = "echo cmd=barrier_in >&$PMI_FD"
        result = mpiexec("bash", "-c", enter, ":", "bash", "-c",
                         f"sleep 0.1; {enter}; head -n 1 <&$PMI_FD")
        self.assertEqual(self.output(result), "cmd=barrier_out\n")


class Client(TestCase):
    def launch(self, answers, rank="0"):
        """Plays the launcher of one of two ranks, and returns its last words. A request gets the
        first of `answers` whose key it holds, where None hangs up; or else a fitting answer."""
        ours, theirs = socket.socketpair()
        ours.settimeout(30)
        theirs.setblocking(False)
        env = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": rank, "PMI_SIZE": "2"}
        with theirs:
            job = self.start_command(actor(), pass_fds=[theirs.fileno()], env=os.environ | env)
        with ours, ours.makefile() as requests, contextlib.suppress(ConnectionError):
            self.serve(requests, ours, answers)
        errors = job.communicate(timeout=30)[1]
        self.assertEqual(job.returncode, 1, errors)
        return errors

    def serve(self, requests, connection, answers):
        store = {"PMI_process_mapping": "(vector,(0,2,1))"}
        for line in requests:
            fields = dict(field.split("=") for field in line.split())
            if fields["cmd"] == "put":
                store[fields["key"]] = fields["value"]
            value = store.get(fields.get("key"))
            usual = "rc=-1" if "key" in fields and not value else f"kvsname=job value={value}"
            answer = next((text for key, text in answers.items() if key in line), usual)
            if answer is None or fields["cmd"] == "abort":
                return
            time.sleep(0.001)  # so that the rank finds nothing to read at first
            connection.sendall(f"{answer}\n".encode())

    def test_a_closed_socket_is_named(self):
        result = run(actor(), env={"PMI_FD": "77", "PMI_RANK": "0", "PMI_SIZE": "2"})
        self.assert_fails(result, 1, "descriptor 77")

    def test_a_bad_rank_is_named(self):
        self.assertIn('PMI_RANK to "2"; expected a number from 0 to 1', self.launch({}, rank="2"))

    def test_a_launcher_that_goes_is_named(self):
        self.assertIn("the launcher has gone", self.launch({"cmd=init": None}))

    def test_a_refusal_is_quoted(self):
        self.assertIn('refused a value: "rc=-1 msg=full"', self.launch({"put": "rc=-1 msg=full"}))

    def test_a_lost_value_is_named(self):
        self.assertIn("the launcher has no card of rank 1", self.launch({}))

    def test_a_malformed_card_is_named(self):
        self.assertIn("malformed card of rank 1", self.launch({"key=card-1": "value=?"}))

    def test_an_endless_line_is_refused(self):
        self.assertIn("a line of more than", self.launch({"cmd=init": "a" * (64 << 20)}))

    def test_another_version_of_mpiexec_is_named(self):
        self.assertIn("another version of Tern", self.launch({"my_kvsname": "kvsname=tern-1"}))
