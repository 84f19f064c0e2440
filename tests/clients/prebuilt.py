"""Prebuilt programs on Tern. scripts/test-clients fetches them and runs this."""

import os
import re
import shutil
from pathlib import Path

from tests import support
from tests.support import MPIEXEC, TOP, run

HERE = TOP / "tests/clients"
CONDA = Path(os.environ["CLIENTS"]) / "conda"
DEBIAN = Path(os.environ["CLIENTS"]) / "debian/usr"
LIBRARIES = next((DEBIAN / "lib").glob("*-linux-gnu"))
SCALAPACK = LIBRARIES / "scalapack/mpich-tests"
DEBIAN_PATH = f"{LIBRARIES}:{LIBRARIES}/blas:{LIBRARIES}/lapack"
ANSWERED = r"(?m)^tern: rank 0 "  # TERN_REPORT's lines, which only Tern prints


class Client(support.TestCase):
    def on_tern(self, ranks, *command, env=None):
        result = run(MPIEXEC, "--drop-in", "--timeout", 900, "-n", ranks, *command, timeout=920,
                     env={"TERN_REPORT": "1", **(env or {})}, cwd=self.scratch, errors="replace")
        self.output(result)
        self.assertRegex(result.stderr, ANSWERED)
        return result


class Debian(Client):
    netpipe = [DEBIAN / "bin/NPmpich2", "-i", "-o", "/dev/null"]

    def assert_intact(self, result, sizes):
        text = result.stdout + result.stderr
        self.assertGreaterEqual(text.count("Integrity check passed"), sizes, text)
        self.assertNotIn("failed", text)

    def test_netpipe(self):
        self.assert_intact(self.on_tern(2, *self.netpipe, "-n", 5), 40)

    def test_netpipe_between_two_rxe_hosts(self):
        result = run(TOP / "tests/rxe/cluster", "--", MPIEXEC, "--drop-in", "-hosts", "node0,node1",
                     *self.netpipe, "-n", 2, "-u", 300000, timeout=620, env={"TERN_REPORT": "1"})
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assert_intact(result, 30)
        self.assertRegex(result.stdout + result.stderr, ANSWERED + ".*verbs")


class Scalapack(Client):
    """A test for each program, added below. They report failures in their output.

    In ScaLAPACK 2.2.1, four of them read variables that they never set, and so depend on what
    earlier calls have left on the stack. A gdb watchpoint on the variable shows who wrote it last.

    - xsllt, xdllt: EST in P?PORFS. If it is large on some ranks, they deadlock. It lies where
      MPI_Allreduce has the field `scratch` of its struct coll.
    - xcheevr, xzheevr: VL and VU in P?SEPRTST. If one is a NaN, they report it as "altered". They
      lie at the field `kernel` and after it, which is also where free() would save a negative
      number if MPI_Op_free called it.
    """

    FAILURES = re.compile(r"(?m)^\s*[1-9]\d* tests completed and failed"
                          r"|^(?:WALL|CPU|\s+\d).* FAILED|\*\*\* (?:ERROR|FAILED)"
                          r"|^\s+\|\s+P\w+\s+\d+\s+\d+\s+[1-9]\d*\s+\d+\s*$|[1-9]\d* FAILED")

    def check(self, program):
        for data in program.parent.glob("*.dat"):
            shutil.copy(data, self.scratch)
        result = self.on_tern(4, program, env={"LD_LIBRARY_PATH": DEBIAN_PATH})
        self.assertRegex(result.stdout, r"(?i)end of (\w+ )?tests|passed")
        self.assertEqual(self.FAILURES.findall(result.stdout), [])


for path in [*SCALAPACK.glob("x[a-z]*"), *SCALAPACK.glob("PBLAS/**/?pb?t??")]:
    setattr(Scalapack, f"test_{path.name}", lambda self, program=path: self.check(program))


class Blacs(Client):
    """These end by testing BLACS_ABORT, so they exit with a failure and give no report."""

    def check(self, name):
        shutil.copytree(SCALAPACK / "BLACS", self.scratch, dirs_exist_ok=True)
        result = run(MPIEXEC, "--drop-in", "-n", 4, f"./{name}", cwd=self.scratch, timeout=900,
                     env={"LD_LIBRARY_PATH": DEBIAN_PATH, "GFORTRAN_UNBUFFERED_ALL": "1"})
        self.assertRegex(result.stderr, "tern: .*MPI_Abort")
        self.assertIn("The final auxiliary test is for BLACS_ABORT", result.stdout)
        self.assertEqual(set(re.findall(r"(\d+) FAILED", result.stdout)), {"0"})

    def test_c(self):
        self.check("xCbtest")

    def test_fortran(self):
        self.check("xFbtest")


class CondaForge(Client):
    """Each prints its results, which must be those that the same binary gives on its MPICH."""

    def check(self, *command):
        ours = self.on_tern(4, *command).stdout
        theirs = run(CONDA / "bin/mpiexec", "-n", 4, *command, cwd=self.scratch, timeout=300,
                     env={"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"})
        self.assertEqual(ours, self.output(theirs))
        return ours.splitlines()

    def driver(self, compiler, source, *libraries):
        """Built against conda-forge's MPICH, with no file of Tern's."""
        program = self.scratch / "driver"
        self.output(run(compiler, HERE / source, f"-I{CONDA}/include", f"-L{CONDA}/lib", *libraries,
                        f"-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,{CONDA}/lib",
                        "-o", program))
        return program

    def test_mpi4py(self):
        self.assertEqual(self.check(CONDA / "bin/python", HERE / "with_mpi4py.py"),
                         ["[0, 1, 4, 9]", "[6.0, 10.0]", "[3, 0, 1, 2]"])

    def test_h5py(self):
        self.assertEqual(self.check(CONDA / "bin/python", HERE / "with_h5py.py"), ["True True"])

    def test_pnetcdf(self):
        program = self.driver("gcc", "with_pnetcdf.c", "-lpnetcdf", "-lmpi")
        self.assertEqual(self.check(program), ["0 1 2 3 10 11 12 13 20 21 22 23 "])

    def test_mumps(self):
        program = self.driver("gcc", "with_mumps.c", "-ldmumps", "-lmpi")
        self.assertEqual(self.check(program), ["3600 of 3600 unknowns are right"])
