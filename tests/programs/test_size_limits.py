"""Our parsers refuse input past their limits. Hostfiles and PMI requests are in tests/launch."""

import contextlib
import socket
import threading

from tests import support


def program():
    return support.compiled("tests/programs/untimely.c")


class SizeLimits(support.TestCase):
    def test_a_setting(self):
        result = support.run(program(), "if", env={"TERN_TRANSPORTS": "x" * 4097})
        self.assert_fails(result, 1, "TERN_TRANSPORTS is .* at most 4096 characters")

    def test_a_reply_over_pmi(self):
        def answer_endlessly():
            with contextlib.suppress(OSError):
                launcher.sendall(b"x" * (65 << 20))

        launcher, rank = socket.socketpair()
        answering = threading.Thread(target=answer_endlessly)
        answering.start()
        with launcher:
            with rank:
                result = support.run(program(), "if", pass_fds=[rank.fileno()], env={
                    "PMI_FD": str(rank.fileno()), "PMI_RANK": "0", "PMI_SIZE": "2"})
            answering.join()
        self.assert_fails(result, 1, "the launcher sent a line of more than 67108864 bytes")

    def launch_through(self, script):
        shell = self.scratch / "shell"
        shell.write_text(f"#!/bin/sh\n{script}\ncat >/dev/null\n")
        shell.chmod(0o755)
        return support.mpiexec("--launcher-exec", shell, "-host", "far", "true", errors="replace")

    def test_a_line_from_a_login_script(self):
        self.assert_fails(self.launch_through("head -c 2000000 /dev/zero"), 1,
                          "a line of more than 1048576 bytes")

    def test_a_message_from_a_proxy(self):
        """The proxy's greeting is the same as the one that it is sent."""
        self.assert_fails(self.launch_through(r"head -n 1; head -c 64 /dev/zero | tr '\0' '\377'"),
                          1, "something other than messages of up to 1 GiB")
