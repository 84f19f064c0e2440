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
            ("ih", "the program called an error handler: error code -3"),
        ]:
            result = support.run(support.compiled("tests/programs/untimely.c"), steps)
            self.assertNotEqual(result.returncode, 0, steps)
            self.assertRegex(result.stderr, rf"\Atern: .*{message}.*\n\Z")

    def test_a_forked_child_that_exits_leaves_the_library_of_a_session_running(self):
        program = support.compiled("tests/programs/untimely.c")
        self.output(support.mpiexec("-n", 1, program, "pkibf", ":", "-n", 1, program, "pibf"))

    def test_a_session_cannot_begin_while_finalize_waits_for_a_late_rank(self):
        program = support.compiled("tests/programs/untimely.c")
        result = support.mpiexec("-n", 1, "-initial-errhandler", "mpi_errors_return", program, "it",
                                 ":", "-n", 1, program, "izf")
        self.assert_fails(result, 1, "MPI_Session_init: MPI has ended in this process")
