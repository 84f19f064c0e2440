"""For Python tests: the installation under test, and ways to compile and run programs with it."""

import functools
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TEST_BUILD", TOP / "build-test"))
PREFIX = Path(os.environ.get("TEST_PREFIX", BUILD / "prefix"))
MPIEXEC = PREFIX / "bin/mpiexec"
FULL = bool(os.environ.get("TEST_FULL"))

TRANSPORTS = ["shm", "tcp", "verbs"]

slow = unittest.skipUnless(FULL, "slow, runs with --full")


def needs(wrapper):
    return unittest.skipUnless((PREFIX / "bin" / wrapper).exists(), f"built without {wrapper}")


def run(*command, env=None, timeout=30, text=True, **options):
    """Runs a command to its end and captures both streams. `env` adds to the environment."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env={**os.environ, **(env or {})},
        capture_output=True,
        timeout=timeout,
        text=text,
        **options,
    )


def mpiexec(*arguments, **options):
    return run(MPIEXEC, *arguments, **options)


def over(transport):
    """A prefix for a command whose jobs are to use that transport; verbs is the stand-in's."""
    if transport == "verbs":
        return [TOP / "tests/standin/run", BUILD]
    return ["env", f"TERN_TRANSPORTS={transport}"]


@functools.cache
def compiled(source, *flags, compiler="mpicc"):
    """Builds a C file, named from the top of the tree, and returns the program's path."""
    target = BUILD / "programs" / compiler / Path(source).with_suffix("")
    target.parent.mkdir(parents=True, exist_ok=True)
    options = ["-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra", "-Werror", f"-I{TOP}"]
    result = run(PREFIX / "bin" / compiler, *options, TOP / source, *flags, "-o", target)
    assert result.returncode == 0, result.stderr
    return target


def denying(*calls):
    """A prefix for a command in which these system calls fail. tests/deny.c lists them."""
    return [compiled("tests/deny.c", "-Wl,--as-needed"), *calls, "--"]


class TestCase(unittest.TestCase):
    @functools.cached_property
    def scratch(self):
        """A folder that lasts for one test."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def output(self, result):
        """The standard output of a command that must have succeeded."""
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_fails(self, result, status, message):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertRegex(result.stderr, message)

    def assert_soon(self, condition, seconds, message):
        limit = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), limit, message)
            time.sleep(0.01)
