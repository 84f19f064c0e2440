"""mpiexec --drop-in, and the standard ABI. Each test asserts which library answered."""

import unittest

from tests import support
from tests.languages import clients
from tests.languages.clients import HERE, MPICH
from tests.support import PREFIX, needs, run

VERSION = HERE / "version.c"
OURS = ["Tern -1 -1"]


class DropIn(clients.TestCase):
    def client_of(self, *sonames, defines=""):
        """A program whose DT_RPATH leads to other libraries, in which every function aborts."""
        names = self.output(run("nm", "-Dj", "--defined-only", PREFIX / "lib/libmpi.so.12"))
        source = defines + "".join(f"void {name}(void) {{ __builtin_abort(); }}\n"
                                   for name in names.split()
                                   if "MPI" in name and not name.isupper())
        (self.scratch / "other.c").write_text(source + "int *MPI_UNWEIGHTED, *MPI_WEIGHTS_EMPTY;")
        self.output(run("gcc", "-c", "-fPIC", "other.c", cwd=self.scratch))
        for soname in sonames:
            self.output(run("gcc", "-shared", f"-Wl,-soname,{soname}", "other.o", "-o", soname,
                            cwd=self.scratch))
        return self.build("gcc", "-DWITH_EXTENSIONS", f"-I{PREFIX}/include", VERSION,
                          f"-Wl,-z,now,--no-as-needed,--disable-new-dtags,-rpath,{self.scratch}",
                          *sonames)

    def test_each_soname_of_mpich_beats_the_run_path(self):
        program = self.client_of("libmpich.so.12", "libmpi.so.12", "libmpicxx.so.12",
                                 "libmpichcxx.so.12")
        self.assertNotEqual(support.mpiexec("-n", 2, program).returncode, 0)
        self.assertEqual(self.lines("--drop-in", "-n", 2, program), OURS)
        self.assertEqual(self.lines("--drop-in", "--launcher", "local", "-hosts", "a,b",
                                    "sh", "-c", program), OURS)

    def test_the_aliases_serve_without_mpiexec(self):
        program = self.client_of("libmpich.so.12")
        (self.scratch / "libmpich.so.12").unlink()
        result = run(program, env={"LD_LIBRARY_PATH": f"{PREFIX}/lib/tern/aliases"})
        self.assertEqual(self.output(result).splitlines(), OURS)

    def test_an_open_mpi_program_is_refused(self):
        result = support.mpiexec("--drop-in", "-n", 2, self.client_of("libmpi.so.40"))
        self.assert_fails(result, 126, "needs libmpi.so.40, which is Open MPI's")


@clients.needs_mpich
class BuiltWithMpich(clients.TestCase):
    def build_with_mpich(self, *options):
        return self.build("gcc", f"-I{MPICH}/include", VERSION, f"-L{MPICH}/lib",
                          f"-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,{MPICH}/lib",
                          *options)

    def test_c(self):
        self.assertEqual(self.lines("--drop-in", "-n", 2, self.build_with_mpich("-lmpi")), OURS)

    def test_an_mpi_that_cannot_be_replaced_is_refused(self):
        # Under another name, it is as far out of reach as one that is linked in statically.
        program = self.build_with_mpich("-lmpi")
        program.write_bytes(program.read_bytes().replace(b"libmpi.so.12\0", b"libown.so.12\0"))
        (self.scratch / "libown.so.12").symlink_to(MPICH / "lib/libmpi.so.12")
        result = support.mpiexec("--drop-in", "-n", 2, program,
                                 env={"LD_LIBRARY_PATH": str(self.scratch)})
        self.assert_fails(result, 126, "has an MPI library of its own")

    @needs("mpifort")
    def test_fortran(self):
        program = self.build("gfortran", "-fallow-argument-mismatch", f"-I{MPICH}/include",
                             HERE / "fixed_form.f", f"-L{MPICH}/lib", "-lmpifort",
                             f"-Wl,--allow-shlib-undefined,-rpath,{MPICH}/lib")
        self.assertEqual(self.lines("--drop-in", "-n", 2, program), ["Tern"])

    @needs("mpicc_abi")
    def test_mpichs_standard_abi_program_runs_on_ours(self):
        program = self.build_with_mpich("-DMPI_ABI", "-lmpi_abi")
        self.assertEqual(self.lines("--drop-in", "-n", 2, program), ["Tern 1 0"])

    @needs("mpicc_abi")
    @unittest.skipUnless((MPICH / "lib/libmpi_abi.so.1").exists(), "MPICH has no standard ABI")
    def test_our_standard_abi_program_runs_on_mpichs(self):
        program = self.build(PREFIX / "bin/mpicc_abi", VERSION, "-Wl,--enable-new-dtags")
        lines = self.lines("-n", 2, "-genv", "LD_LIBRARY_PATH", MPICH / "lib",
                           "-genv", "UCX_TLS", "self,sm", "-genv", "FI_PROVIDER", "shm", program)
        self.assertEqual(lines, ["MPIC 1 0"])
