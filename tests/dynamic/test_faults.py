"""Names that go wrong, and spawning from an installation that is broken."""

import os
import shutil
import sys

from tests import support
from tests.support import PREFIX, mpiexec, run

# It calls the parent's port as a child does, and hangs up before the two jobs have met.
HANGS_UP = f"""#!{sys.executable}
import os, socket, struct
fields = os.environ["MPIEXEC_PARENT_PORT"].split("/")[0].split(":")
with socket.create_connection(("127.0.0.1", int(fields[4]))) as parent:
    parent.sendall(struct.pack("Q", int(fields[1], 16)))
    parent.recv(8)
    parent.sendall(b"x")
"""


class Names(support.TestCase):
    def test_errors_are_named_and_only_old_leftovers_are_swept(self):
        folder = self.scratch / ".tern-names"
        folder.mkdir()
        for name in "tern-name-old", "tern-name-new", "notes":
            (folder / name).touch()
        for name in "tern-name-old", "notes":
            os.utime(folder / name, (0, 0))
        result = run(support.compiled("tests/dynamic/names.c"), env={"HOME": str(self.scratch)})
        self.assertIn("ok ", self.output(result))
        self.assertEqual(sorted(os.listdir(folder)), ["notes", "tern-name-new"])


class BrokenInstallation(support.TestCase):
    def setUp(self):
        for folder in "tern/lib", "tern/bin":
            (self.scratch / folder).mkdir(parents=True)
        self.library = shutil.copy(PREFIX / "lib/libmpi.so.12", self.scratch / "tern/lib")
        self.program = support.compiled("tests/dynamic/relative.c")

    def install_mpiexec(self, script):
        (self.scratch / "tern/bin/mpiexec").write_text(script)
        (self.scratch / "tern/bin/mpiexec").chmod(0o755)

    def assert_spawn_fails(self, message, *steps):
        preload = f"LD_PRELOAD={self.library}"
        self.assert_fails(run("env", preload, self.program, *steps, "spawn", "end"), 1, message)

    def test_mpiexec_is_missing(self):
        self.assert_spawn_fails("Tern's mpiexec is not in .*/tern/lib/../bin")

    def test_the_library_has_been_removed(self):
        self.assert_spawn_fails("cannot tell where Tern is installed", "remove", self.library)

    def test_mpiexec_goes_without_a_word(self):
        self.install_mpiexec("#!/bin/sh\n")
        self.assert_spawn_fails("failed with status 1 before its MPI_Init returned")

    def test_the_children_go_while_they_are_met(self):
        self.install_mpiexec(HANGS_UP)
        self.assert_spawn_fails("failed with status 1 before its MPI_Init returned")

    def test_the_parent_is_out_of_reach(self):
        result = mpiexec("-n", 1, "env", "MPIEXEC_PARENT_PORT=gone", self.program)
        self.assert_fails(result, 1, "cannot reach the job that spawned this one")
