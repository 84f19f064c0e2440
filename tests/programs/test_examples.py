"""The examples print what they should."""

from tests import support


class Examples(support.TestCase):
    def lines(self, name, ranks):
        program = support.compiled(f"examples/{name}.c")
        return self.output(support.mpiexec("-n", ranks, program)).splitlines()

    def test_pi(self):
        self.assertEqual(self.lines("pi", 3), ["pi is about 3.1415926536"])

    def test_scatter_and_gather(self):
        self.assertEqual(self.lines("scatter_gather", 3), ["1 4 9 16 25 36"])

    def test_send_modes(self):
        modes = ["standard", "buffered", "synchronous", "ready"]
        self.assertEqual(self.lines("send_modes", 3), [f"received a {m} send" for m in modes])

    def test_groups(self):
        self.assertCountEqual(self.lines("groups", 5), [
            "the union has 4 ranks, which add up to 6",
            "the intersection has 2 ranks, which add up to 3"])
