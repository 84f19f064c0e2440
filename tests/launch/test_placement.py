"""Which CPUs the ranks get, on synthetic machines and on this one."""

import os
import unittest

from tests.support import MPIEXEC, denying, mpiexec, run

from .jobs import TestCase, actor

TWO_SOCKETS = "package:2 [numa] core:4 pu:2"
SHOW_CPUS = ["sh", "-c", "echo $PMI_RANK $(grep Cpus_allowed_list /proc/self/status | cut -f 2)"]


class Synthetic(TestCase):
    def shares(self, options, machine=TWO_SOCKETS):
        result = mpiexec("--report-bindings", *options.split(), "true",
                         env={"HWLOC_SYNTHETIC": machine})
        self.output(result)
        return " ".join(line.split()[-1] for line in result.stderr.replace("not bound", "-")
                        .splitlines())

    def test_cores_are_shared_evenly(self):
        self.assertEqual(self.shares("-n 1"), "0-15")
        self.assertEqual(self.shares("-n 2"), "0-7 8-15")
        self.assertEqual(self.shares("-n 4"), "0-3 4-7 8-11 12-15")
        self.assertEqual(self.shares("-n 8"), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15")

    def test_ranks_do_not_straddle_sockets(self):
        self.assertEqual(self.shares("-n 3"), "0-3 4-7 8-15")

    def test_every_count_gets_disjoint_whole_cores(self):
        for machine, cores in [(TWO_SOCKETS, 8), ("package:2 l3:3 [numa] core:2 pu:2", 12)]:
            for ranks in range(1, cores + 1):
                cpus = []
                for share in self.shares(f"-n {ranks}", machine).split():
                    first, last = map(int, share.split("-"))
                    self.assertEqual((first % 2, last % 2), (0, 1))
                    cpus += range(first, last + 1)
                self.assertEqual(cpus, list(range(2 * cores)), f"{ranks} ranks on {machine}")

    def test_threads_of_a_core_stay_together_however_they_are_numbered(self):
        machine = "package:1 core:2 pu:2(indexes=0,2,1,3)"
        self.assertEqual(self.shares("-n 2", machine), "0,2 1,3")

    def test_more_ranks_than_cores_stay_unbound(self):
        self.assertEqual(self.shares("-n 9"), " ".join("-" * 9))

    def test_options(self):
        for options, expected in [
            ("-n 2 -bind-to none", "- -"),
            ("-n 2 -bind-to core", "0-1 8-9"),
            ("-n 2 --bind-to hwthread", "0 8"),
            ("-n 4 -bind-to socket", "0-7 0-7 8-15 8-15"),
            ("-n 4 -map-by socket", "0-3 8-11 4-7 12-15"),
            ("-n 3 -map-by numa -bind-to numa", "0-7 8-15 0-7"),
            ("-n 3 -map-by core", "0-1 2-3 4-5"),
            ("-n 2 --map-by slot:PE=3", "0-5 6-11"),
            ("-n 2 -bind-to core:if-supported", "0-1 8-9"),
            ("-n 2 -bind-to core:2", "0-3 4-7"),
            ("--map-by ppr:2:socket", "0-3 4-7 8-11 12-15"),
        ]:
            self.assertEqual(self.shares(options), expected, options)

    def test_memory_nodes_that_share_cores_count_once(self):
        for machine in ["package:2 [numa] [numa] core:4 pu:2", "[numa] " + TWO_SOCKETS]:
            self.assertEqual(self.shares("-n 2 -map-by numa -bind-to core", machine), "0-1 8-9")
            self.assertEqual(self.shares("-map-by ppr:1:numa", machine), "0-7 8-15")

    def test_cores_that_do_not_fit_are_not_shared_in_silence(self):
        for mapping in ["ppr:2:socket:PE=3", "socket:PE=6", "slot:PE=5 -bind-to core"]:
            result = mpiexec("-n", 2, "-map-by", *mapping.split(), "--report-bindings", "true",
                             env={"HWLOC_SYNTHETIC": TWO_SOCKETS})
            self.assert_fails(result, 0, "cores for each rank do not fit.*\n.*rank 0 .* not bound")

    def test_a_missing_level_gives_way_to_the_next_best(self):
        self.assertEqual(self.shares("-n 2 -bind-to l3cache"), "0-15 0-15")
        self.assertEqual(self.shares("-n 2 -bind-to core", "package:1 pu:4"), "0 2")

    def test_an_unreadable_topology_leaves_ranks_unbound(self):
        env = {"HWLOC_XMLFILE": str(self.scratch / "machine.xml")}
        (self.scratch / "machine.xml").write_text('<topology version="2.0">\n</topology>\n')
        result = mpiexec("--report-bindings", "-bind-to", "core", "true", env=env)
        self.assert_fails(result, 0, "hwloc cannot read the topology.*\n.*rank 0 .* is not bound")
        self.assert_fails(mpiexec("-map-by", "ppr:2:socket", "true", env=env), 1,
                          "-map-by: hwloc cannot read")


class Real(TestCase):
    def masks(self, result):
        return [line.split()[1] for line in sorted(self.output(result).splitlines())]

    def test_ranks_stay_inside_a_restricted_mask(self):
        cpu = str(max(os.sched_getaffinity(0)))
        for options in ["-n 1", "-n 2", "-n 2 -bind-to core", "-n 2 -bind-to socket"]:
            result = run("taskset", "-c", cpu, MPIEXEC, *options.split(), *SHOW_CPUS)
            self.assertEqual(set(self.masks(result)), {cpu}, options)

    def test_a_mask_that_cannot_be_read_stops_nothing(self):
        """As on a machine with more CPUs than a cpu_set_t holds."""
        result = run(*denying("sched_getaffinity"), MPIEXEC, "-n", 2, actor())
        self.assertEqual(len(self.whole_job(self.output(result))), 2)

    def test_one_rank_keeps_every_cpu(self):
        own = run(*SHOW_CPUS).stdout.split()
        self.assertEqual(self.masks(mpiexec(*SHOW_CPUS)), own)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two CPUs")
    def test_bound_ranks_really_differ(self):
        masks = self.masks(mpiexec("-n", 2, "-bind-to", "hwthread", *SHOW_CPUS))
        self.assertEqual(len({int(mask) for mask in masks}), 2)
