"""The three Fortran bindings, with floating-point traps on."""

import re

from tests import support
from tests.languages import clients
from tests.languages.clients import HERE, MPICH
from tests.support import PREFIX, TOP, needs

TRAPS = "-ffpe-trap=invalid,zero,overflow,underflow"


@needs("mpifort")
class Fortran(clients.TestCase):
    def check(self, source, *options):
        program = self.build(PREFIX / "bin/mpifort", "-O2", TRAPS, *options, HERE / source)
        self.assertEqual(self.lines("-n", 3, program, self.scratch / "data"), ["Tern"])

    def test_mpif_h(self):
        self.check("fixed_form.f")

    def test_mpi_module(self):
        self.check("module_mpi.f90")

    def test_mpi_f08_module(self):
        self.check("module_f08.f90")

    def test_callbacks(self):
        self.check("callbacks.f90")

    def test_callbacks_of_a_program_at_a_fixed_address(self):
        self.check("callbacks.f90", "-fno-pie", "-no-pie")

    def test_spawning(self):
        self.check("spawning.f90")

    def test_the_profile_counts_calls_that_bypass_the_c_functions(self):
        program = self.build(PREFIX / "bin/mpifort", HERE / "attribute_loop.f90")
        self.assertRegex(support.mpiexec("--profile", "-n", 1, program).stderr,
                         r"MPI_Comm_get_attr +1000 ")

    def test_an_argument_that_cannot_be_copied_ends_the_job(self):
        program = self.build(PREFIX / "bin/mpifort", HERE / "huge_count.f")
        self.assert_fails(support.run("prlimit", f"--as={8 << 30}", program), 1,
                          "cannot copy a Fortran argument")

    def test_names_of_mpichs_modules(self):
        program = support.compiled("tests/languages/mpich_names.c", "-Wl,--no-as-needed",
                                   f"-L{PREFIX}/lib", "-lmpifort")
        self.assertIn("ok ", self.output(support.run(program)))

    def test_example(self):
        program = self.build(PREFIX / "bin/mpifort", TOP / "examples/gather_scatter.f90")
        self.assertEqual(self.lines("-n", 3, program), ["1 4 9 16 25 36", "0 1 1 2 2 2"])

    @clients.needs_mpich
    def test_mpichs_mpif_h_works_with_our_library(self):
        (self.scratch / "mpif.h").symlink_to(MPICH / "include/mpif.h")
        source = self.scratch / "fixed_form.f"
        source.write_text((HERE / source.name).read_text())
        self.check(source)

    @clients.needs_mpich
    def test_constants_have_mpichs_values(self):
        def constants(prefix):
            text = (prefix / "include/mpif.h").read_text().replace(" ", "")
            found = re.findall(r"PARAMETER\((MPI_\w+)=(-?\d+)(-1)?\)", text)
            return {name: int(value) + int(less or 0) for name, value, less in found}
        ours, theirs = constants(PREFIX), constants(MPICH)
        self.assertGreater(len(theirs), 200)
        self.assertEqual(theirs.items() - ours.items(), set())
