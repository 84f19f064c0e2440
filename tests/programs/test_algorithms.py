"""Each algorithm of the selection table, on 1 to 9 ranks and on uneven pretend nodes."""

import re

from tests import support

NODES = ["--launcher", "local", "-hosts", "a:2,b:1,c:3,a:1,d:2"]
NODES_IN_ORDER = ["--launcher", "local", "-hosts", "a:1,b:4,c:1,d:3"]


def job(name, layout, **settings):
    program = support.compiled(f"tests/mpi/{name}.c", "-lm")
    return support.mpiexec(*layout, program, env=settings, timeout=120)


class Algorithms(support.TestCase):
    def test_every_algorithm_gives_the_reference_results(self):
        refusal = job("collectives", ["-n", 1], TERN_COLLECTIVES="none").stderr
        algorithms = re.search("the algorithms are:(.*)", refusal)[1].split()
        self.assertGreaterEqual(len(algorithms), 10)
        for algorithm in algorithms:
            for name in "collectives", "reductions":
                for layout in ["-n", 9], NODES:
                    with self.subTest(algorithm=algorithm, name=name, layout=layout):
                        self.output(job(name, layout, TERN_COLLECTIVES=algorithm))

    def test_scans_go_node_by_node(self):
        for algorithm in "chain", "doubling":
            with self.subTest(algorithm=algorithm):
                self.output(job("reductions", NODES_IN_ORDER, TERN_COLLECTIVES=f"scan={algorithm}"))

    def test_sums_can_ignore_the_layout(self):
        self.output(job("reductions", NODES, TERN_REDUCE_ORDER="ranks"))

    def test_a_wrong_choice_is_named(self):
        self.assert_fails(job("collectives", ["-n", 1], TERN_REDUCE_ORDER="any"), 1,
                          'TERN_REDUCE_ORDER is "any"; it can be nodes or ranks')
        self.assert_fails(job("collectives", ["-n", 1], TERN_COLLECTIVES="Bcast=bruck"), 1,
                          '"Bcast=bruck"; the algorithms are: linear tree ring')
        self.assert_fails(job("collectives", ["-n", 1], TERN_COLLECTIVES="cast=tree"), 1,
                          "the collectives are barrier, bcast")
