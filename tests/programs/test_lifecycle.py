"""A call before MPI_Init or after MPI_Finalize ends the process with its cause."""

from tests import support


class Lifecycle(support.TestCase):
    def test_calls_out_of_their_time_are_named(self):
        for steps, message in [
            ("b", "MPI_Barrier: .*before MPI_Init"),
            ("f", "MPI has not been initialized"),
            ("ii", "MPI has already been initialized"),
            ("ifb", "MPI_Barrier: .*after MPI_Finalize"),
            ("ifq", "it cannot be called after MPI_Finalize"),
            ("iff", "MPI has already been finalized"),
            ("ifi", "MPI has already been finalized"),
            ("ifs", "open the first one before it"),
            ("sb", "exists only between MPI_Init and MPI_Finalize"),
        ]:
            result = support.run(support.compiled("tests/programs/untimely.c"), steps)
            self.assertNotEqual(result.returncode, 0, steps)
            self.assertRegex(result.stderr, rf"\Atern: .*{message}.*\n\Z")
