"""tern-bench: each benchmark moves the right data, and bad options are named."""

import csv

from tests import support

BENCH = support.PREFIX / "bin/tern-bench"


class Bench(support.TestCase):
    def bench(self, *arguments, ranks=2):
        return support.mpiexec("-n", ranks, BENCH, *arguments, cwd=self.scratch)

    def assert_valid(self, *arguments, ranks):
        result = self.bench(*arguments, "--csv", "-c", "-i", 2, "-m", "8:128K", ranks=ranks)
        rows = list(csv.DictReader(self.output(result).splitlines()))
        self.assertEqual({row["validation"] for row in rows}, {"Pass"}, arguments)

    def test_every_benchmark_validates(self):
        names = self.output(self.bench("--help")).split("benchmarks:")[1].split()
        self.assertIn("neighbor_alltoallw", names)
        for name in names:
            self.assert_valid(name, ranks=4)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_collectives_have_three_forms(self):
        for form in "nonblocking", "persistent":
            self.assert_valid("gatherv", "--form", form, ranks=3)

    def test_the_table_has_a_row_for_each_size(self):
        lines = self.output(self.bench("latency", "--sizes", "0:4", "-i", 1)).splitlines()
        self.assertRegex(lines[1], r"^# Size +Latency \(us\)$")
        self.assertEqual([line.split()[0] for line in lines[2:]], ["0", "1", "2", "4"])

    def test_sizes_take_units(self):
        lines = self.output(self.bench("bcast", "-m", "512K:1m", "-i", 1)).splitlines()
        self.assertEqual([line.split()[0] for line in lines[2:]], ["524288", "1048576"])

    def test_bad_options_are_named(self):
        self.assert_fails(self.bench("lag"), 2, 'no benchmark "lag"')
        self.assert_fails(self.bench("latency", "-m", "8:x"), 2, '--sizes has "x"')
        self.assert_fails(self.bench("latency", ranks=3), 2, "even number of ranks")

    def test_an_existing_file_is_left_alone(self):
        (self.scratch / "mine").write_text("precious")
        self.assert_fails(self.bench("write_all", "--file", "mine"), 2, "cannot create mine")
        self.assertEqual((self.scratch / "mine").read_text(), "precious")
