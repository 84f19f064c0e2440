"""The compiler wrappers, pkg-config, CMake and tern-info."""

import re
import shlex

from tests.support import MPIEXEC, PREFIX, TOP, mpiexec, needs, run

from .jobs import TestCase

BIN = PREFIX / "bin"
ACTOR = TOP / "tests/launch/actor.c"


class Wrappers(TestCase):
    def assert_runs(self, program):
        self.assertEqual(len(self.whole_job(self.output(mpiexec("-n", 2, program)))), 2)

    def test_show_prints_a_command_that_a_shell_reads_back(self):
        words = shlex.split(self.output(run(BIN / "mpicc", "-show", "a b.c", '-DA="b c"')))
        self.assertEqual(words[-5:-3], ["a b.c", '-DA="b c"'])
        self.assertEqual(words[-2:], [f"-Wl,-rpath,{PREFIX}/lib", "-lmpi"])

    def test_compiling_alone_links_nothing(self):
        self.assertNotIn("-lmpi", self.output(run(BIN / "mpicc", "-show", "-c", "a.c")))

    def test_the_compiler_can_be_replaced(self):
        result = run(BIN / "mpicc", "-c", "a.c", env={"MPICH_CC": "echo other"})
        self.assertEqual(self.output(result), f"other -I{PREFIX}/include -c a.c\n")

    def assert_builds_cxx(self, wrapper, library):
        program = self.scratch / "actor"
        self.output(run(BIN / wrapper, "-Wall", "-Wextra", "-Werror", "-xc++", ACTOR,
                        "-o", program))
        self.assertIn(f"[{library}]", self.output(run("readelf", "-d", program)))
        self.assert_runs(program)

    def test_cxx(self):
        self.assert_builds_cxx("mpicxx", "libmpi.so.12")

    @needs("mpicxx_abi")
    def test_cxx_with_the_standard_abi(self):
        self.assert_builds_cxx("mpicxx_abi", "libmpi_abi.so.1")

    def test_pkg_config(self):
        flags = self.output(run("pkg-config", "--cflags", "--libs", "tern",
                                env={"PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"}))
        self.output(run("gcc", ACTOR, *shlex.split(flags), "-o", self.scratch / "actor"))
        self.assert_runs(self.scratch / "actor")

    def test_cmake_finds_mpi(self):
        (self.scratch / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.10)
            project(actor C)
            find_package(MPI 5.0 REQUIRED)
            message(STATUS "launcher ${{MPIEXEC_EXECUTABLE}}")
            add_executable(actor "{ACTOR}")
            target_link_libraries(actor MPI::MPI_C)""")
        text = self.output(run("cmake", f"-DMPI_HOME={PREFIX}", ".", cwd=self.scratch))
        self.assertIn(f"launcher {MPIEXEC}", text)
        self.output(run("cmake", "--build", self.scratch))
        self.assert_runs(self.scratch / "actor")


class Info(TestCase):
    def test_shows_version_settings_and_ports(self):
        text = self.output(run(BIN / "tern-info", env={"TERN_EAGER_LIMIT": "1K"}))
        self.assertRegex(text, r"\ATern \d+\.\d+\.\d+, MPI 5.0\n")
        self.assertRegex(text, r"\nTERN_EAGER_LIMIT=1024  \(default: \w+\)\n")
        self.assertIn("\nTERN_REPORT=no\n", text)
        self.assertRegex(text, r"\nRDMA ports:\n.*\w")

    def test_an_option_shows_one_part(self):
        whole = self.output(run(BIN / "tern-info"))
        version, settings, ports = (self.output(run(BIN / "tern-info", option))
                                    for option in ["--version", "--settings", "--ports"])
        launchers = re.search("Launchers: .*", whole)[0]
        self.assertEqual(whole, f"{version}{launchers}\n\n{settings}\nRDMA ports:\n{ports}")

    def test_bad_usage_shows_the_options(self):
        for arguments in ["--frobnicate", "ports", "--ports --settings"]:
            self.assert_fails(run(BIN / "tern-info", *arguments.split()), 2, "Usage: tern-info")

    def test_names_bad_settings(self):
        result = run(BIN / "tern-info", env={"TERN_REPROT": "1"})
        self.assert_fails(result, 0, "did you mean TERN_REPORT")
        self.assert_fails(run(BIN / "tern-info", env={"TERN_REPORT": "2"}), 1, "takes yes or no")

    def test_the_settings_page_is_current(self):
        page = (TOP / "docs/settings.md").read_text()
        self.assertTrue(self.output(run(BIN / "tern-info", "--markdown")) == page,
                        "run: tern-info --markdown >docs/settings.md")

    def test_manual_pages_name_every_option(self):
        for command in ["mpiexec", "tern-info", "tern-bench"]:
            page = (PREFIX / f"share/man/man1/{command}.1").read_text().replace("\\-", "-")
            options = re.findall(r"(?<= )--?[a-zA-Z][\w-]*", run(BIN / command, "--help").stdout)
            self.assertGreater(len(options), 3)
            self.assertEqual([option for option in options if option not in page], [], command)
