"""Builds the test programs of other languages, with Tern's wrappers or with MPICH's files."""

import os
import unittest
from pathlib import Path

from tests import support
from tests.support import TOP, run

HERE = TOP / "tests/languages"
MPICH = Path(os.environ.get("MPICH_PREFIX", "/nonexistent"))

needs_mpich = unittest.skipUnless((MPICH / "include/mpi.h").exists(), "MPICH_PREFIX has no MPICH")


class TestCase(support.TestCase):
    def build(self, compiler, *arguments):
        program = self.scratch / "program"
        self.output(run(compiler, *arguments, f"-o{program}", cwd=self.scratch))
        return program

    def lines(self, *arguments, **options):
        return self.output(support.mpiexec(*arguments, **options)).splitlines()
