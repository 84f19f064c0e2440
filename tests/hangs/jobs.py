"""Jobs that mostly sleep, and so all run at once."""

import functools
import os
import subprocess
import tempfile
import unittest

from tests import support

needs_tail_calls = unittest.skipIf(
    any(support.BUILD.glob("core/**/*.gcno")),
    "gcov's build makes no tail calls, so the shortest ways appear as the caller")


def stuck(name):
    return [support.compiled("tests/hangs/stuck.c", "-g", "-O0", "-pthread"), name]


def mpiexec(*arguments, seconds=40):
    return [support.MPIEXEC, "--timeout", seconds, *arguments]


class TestCase(support.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.jobs = {}
        cls.folder = cls.enterClassContext(tempfile.TemporaryDirectory())

    @classmethod
    def start(cls, name, *command, stdin=subprocess.DEVNULL, **settings):
        job = cls.jobs[name] = cls.enterClassContext(subprocess.Popen(
            map(str, command), env=os.environ | settings, cwd=cls.folder, text=True,
            stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        job.errors = functools.cache(job.stderr.read)
        cls.addClassCleanup(job.terminate)
        return job

    def report(self, name, status):
        """What the job wrote to stderr. It must end with this status."""
        report = self.jobs[name].errors()
        self.assertEqual(self.jobs[name].wait(), status, f"{name}: {report}")
        return report
