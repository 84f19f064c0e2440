"""Calls that the system refuses: for want of memory, descriptors, locks or room."""

from tests import support


class SystemFailures(support.TestCase):
    def test_each_is_an_error_that_names_its_cause(self):
        program = support.compiled("tests/programs/system_failures.c")
        folders = dict.fromkeys(["TMPDIR", "TERN_NAME_DIRECTORY"], str(self.scratch))
        self.assertIn("ok ", self.output(support.mpiexec("-n", 2, program, env=folders)))
