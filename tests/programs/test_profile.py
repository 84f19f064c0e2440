"""mpiexec --profile."""

import re
from xml.etree import ElementTree

from tests import support


class Profile(support.TestCase):
    def profile(self, option, transport="shm"):
        program = support.compiled("examples/send_modes.c")
        result = support.run(*support.over(transport), support.MPIEXEC, option, "-n", 3, program,
                             cwd=self.scratch)
        self.output(result)
        return result.stderr

    def test_calls_sizes_and_transports_fit_a_screen(self):
        report = self.profile("--profile")
        self.assertRegex(report, r"^tern: profile of 3 ranks")
        self.assertRegex(report, r"least on rank \d .* most on rank \d")
        self.assertRegex(report, r"MPI_Barrier +3 ")
        self.assertRegex(report, r"under 256 B +4\n")
        self.assertRegex(report, r"shm +\d+\n")
        self.assertLessEqual(report.count("\n"), 24)

    def test_a_program_that_calls_many_functions_shows_ten(self):
        result = support.mpiexec("--profile", "-n", 2, support.compiled("tests/mpi/objects.c"))
        self.output(result)
        calls = re.findall(r"^  (MPI_\w+) ", result.stderr, re.MULTILINE)
        self.assertEqual((len(calls), len(set(calls))), (10, 10))

    def test_verbs_adds_its_registration_cache(self):
        self.assertRegex(self.profile("--profile", "verbs"), r"verbs +\d+  rank 0: .*\d+ hits")

    def test_the_traffic_is_drawn(self):
        self.profile("--profile=a b.svg")
        titles = ElementTree.parse(self.scratch / "a b.svg").findall(".//{*}title")
        sent = {title.text.split(":")[0]: int(title.text.split()[3]) for title in titles}
        self.assertEqual(len(sent), 9)
        self.assertGreater(sent["0 to 1"], sent["0 to 2"] + 4 * 16)

    def test_a_file_that_cannot_be_written_is_named(self):
        report = self.profile("--profile=no/x.svg")
        self.assertIn("cannot write the traffic map to no/x.svg", report)
