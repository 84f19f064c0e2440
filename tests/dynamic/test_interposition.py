"""A profiling library can replace every function, and sees only the program's own calls."""

import re

from bindings.generator.table import TableError, parse_entry
from tests import support
from tests.support import PREFIX, mpiexec, run

LIBRARIES = {"libmpi.so.12": "mpicc", "libmpi_abi.so.1": "mpicc_abi"}
PROTOTYPE = re.compile(r"^(\w+) PMPI_(\w+)\s*\(([^;]*)\);", re.MULTILINE)


class Interposition(support.TestCase):
    def libraries(self):
        return [name for name in LIBRARIES if (PREFIX / "lib" / name).exists()]

    def prototypes(self, compiler):
        header = run(PREFIX / "bin" / compiler, "-E", "-P", "-xc", "-", input="#include <mpi.h>")
        found = PROTOTYPE.findall(self.output(header))
        self.assertGreaterEqual(len(found), 664)
        return found

    def test_every_function_is_a_weak_name_for_its_pmpi_twin(self):
        for library in self.libraries():
            lines = self.output(run("nm", "-D", "--defined-only", PREFIX / "lib" / library))
            symbols = {name: (kind, at) for at, kind, name in map(str.split, lines.splitlines())}
            for _, name, _ in self.prototypes(LIBRARIES[library]):
                self.assertEqual(symbols[f"MPI_{name}"], ("W", symbols[f"PMPI_{name}"][1]), name)

    def test_the_library_calls_no_function_by_its_public_name(self):
        for library in self.libraries():
            used = set(self.output(run("readelf", "-rW", PREFIX / "lib" / library)).split())
            self.assertIn("Relocation", used)
            names = {f"MPI_{name}" for _, name, _ in self.prototypes(LIBRARIES[library])}
            self.assertEqual(used & names, set())

    def test_a_wrapper_of_every_function_sees_the_programs_calls_alone(self):
        source = ["#include <mpi.h>", "#include <stdio.h>"]
        for result, name, parameters in self.prototypes("mpicc"):
            words = [re.search(r"(\w+)[][\d\s]*$", word) for word in parameters.split(",")]
            arguments = ", ".join(word[1] for word in words if word and word[1] != "void")
            source.append(f'{result} MPI_{name}({parameters}) '
                          f'{{ puts("{name}"); return PMPI_{name}({arguments}); }}')
        wrapper = self.scratch / "wrapper.so"
        self.output(run(PREFIX / "bin/mpicc", "-w", "-shared", "-fPIC", "-xc", "-", "-o", wrapper,
                        input="\n".join(source)))
        program = support.compiled("tests/dynamic/relative.c")
        steps = ["spawn", "disconnect", "end", "disconnect"]
        calls = self.output(mpiexec("-env", "LD_PRELOAD", wrapper, program, *steps)).split()
        of_each = ["Init", "Comm_rank", "Comm_get_parent", "Info_create", "Comm_disconnect",
                   "Finalize"]
        self.assertEqual(sorted(calls), sorted(3 * of_each + ["Comm_spawn"]))

    def test_no_function_can_be_without_a_body(self):
        self.assertEqual(parse_entry("Barrier(comm) -> coll_barrier").body, "coll_barrier")
        self.assertRaises(TableError, parse_entry, "Barrier(comm)")
