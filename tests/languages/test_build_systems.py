"""CMake and pkg-config find each language, and the module file loads."""

import shlex
import shutil
import unittest

from tests.languages import clients
from tests.languages.clients import HERE
from tests.support import PREFIX, needs, run


@needs("mpifort")
class BuildSystems(clients.TestCase):
    def test_cmake_finds_c_cxx_and_fortran(self):
        (self.scratch / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.10)
            project(client C CXX Fortran)
            find_package(MPI 5.0 REQUIRED COMPONENTS C CXX Fortran)
            message(STATUS "has ${{MPI_Fortran_HAVE_F77_HEADER}} ${{MPI_Fortran_HAVE_F90_MODULE}}"
                           " ${{MPI_Fortran_HAVE_F08_MODULE}}")
            add_executable(client "{HERE}/module_f08.f90")
            target_link_libraries(client MPI::MPI_Fortran)""")
        text = self.output(run("cmake", f"-DMPI_HOME={PREFIX}", ".", cwd=self.scratch, timeout=120))
        self.assertIn("has TRUE TRUE TRUE", text)
        self.output(run("cmake", "--build", self.scratch))
        self.assertEqual(self.lines("-n", 2, self.scratch / "client"), ["Tern"])

    def test_pkg_config_for_fortran(self):
        flags = self.output(run("pkg-config", "--cflags", "--libs", "tern-fortran",
                                env={"PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"}))
        program = self.build("gfortran", HERE / "fixed_form.f", *shlex.split(flags))
        self.assertEqual(self.lines("-n", 2, program), ["Tern"])


@unittest.skipUnless(shutil.which("modulecmd"), "needs environment-modules")
class ModuleFile(clients.TestCase):
    def test_loading_it_puts_tern_first_and_unloading_takes_it_away(self):
        script = """module() { eval "$(modulecmd sh "$@")"; }
            module use "$1/share/modulefiles"
            before=$PATH
            module load tern
            mpicc "$2" -o version && mpiexec -n 1 ./version
            command -v mpiexec
            pkg-config --variable=libdir tern
            module unload tern
            [ "$PATH" = "$before" ] && echo "${MPI_HOME:-gone}"
            """
        text = self.output(run("sh", "-ec", script, "sh", PREFIX, HERE / "version.c",
                               cwd=self.scratch))
        self.assertRegex(text, "^Tern")
        self.assertEqual(text.splitlines()[-3:],
                         [f"{PREFIX}/bin/mpiexec", f"{PREFIX}/lib", "gone"])
