"""The stages that pretend hosts rely on this to mix shared memory with a network."""

from tests import support


class PretendHosts(support.TestCase):
    def test_the_network_joins_them_and_memory_is_shared_inside_each(self):
        result = support.mpiexec("--launcher", "local", "-hosts", "a:2,b:1",
                                 support.compiled("tests/mpi/send_receive.c"),
                                 "an_empty_message_needs_no_datatype",
                                 env={"TERN_TRANSPORTS": "shm,tcp", "TERN_REPORT": "1"})
        self.output(result)
        self.assertIn("rank 0 (a): shm to 1 rank", result.stderr)
        self.assertIn("rank 0 (a): tcp to 1 rank", result.stderr)
