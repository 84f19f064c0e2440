"""What the tests of the launcher share."""

import contextlib
import os
import shutil
import signal
import subprocess
import unittest
import uuid
from pathlib import Path

from tests import support

FAKE_SSH = ["--launcher-exec", support.TOP / "tests/launch/fake-ssh"]
PRETEND = ["--launcher", "local"]
MPICH = Path(os.environ.get("MPICH_PREFIX", "/nonexistent"))

needs_mpich = unittest.skipUnless(
    (MPICH / "include/mpi_abi.h").exists(), "needs MPICH 5.0.2 in MPICH_PREFIX, or micromamba"
)


def needs_slurm(test):
    usable = shutil.which("srun") and os.geteuid() == 0
    test = unittest.skipUnless(usable, "needs Slurm's programs, and root")(test)
    return test if os.environ.get("TEST_SLURM") else support.slow(test)


def on_slurm(*command, **options):
    return support.run(support.TOP / "tests/launch/slurm-cluster", *command, timeout=90, **options)


def actor():
    return support.compiled("tests/launch/actor.c")


def descriptions(text):
    """The fields that `actor describe` prints, in the order of the ranks."""
    lines = [line for line in text.splitlines() if line.startswith("rank=")]
    ranks = [dict(field.split("=") for field in line.split()) for line in lines]
    return sorted(ranks, key=lambda fields: int(fields["rank"]))


class TestCase(support.TestCase):
    def describe(self, *options, **more):
        return self.whole_job(self.output(support.mpiexec(*options, actor(), **more)))

    def whole_job(self, text):
        """Checks that the ranks found each other."""
        ranks = descriptions(text)
        size = len(ranks)
        self.assertGreater(size, 0, text)
        self.assertEqual(
            [(int(r["rank"]), int(r["size"]), int(r["sum"])) for r in ranks],
            [(rank, size, sum(range(size))) for rank in range(size)],
        )
        return ranks

    def hosts(self, *options, **more):
        """The pretend host of each rank, as one string."""
        result = support.mpiexec(*PRETEND, "--report-bindings", *options, "true", **more)
        self.output(result)
        words = [line.split() for line in result.stderr.splitlines()]
        return " ".join(line[3].strip("()") for line in sorted(words, key=lambda w: int(w[2])))

    def start(self, *arguments, **options):
        return self.start_command(support.MPIEXEC, "--timeout", 30, *arguments, **options)

    def start_command(self, *command, **options):
        """All that descends from the command carries a mark in its environment."""
        mark = f"JOB_MARK={uuid.uuid4()}"
        job = subprocess.Popen(
            ["env", mark, *map(str, command)],
            **{
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.PIPE,
                "text": True,
                **options,
            },
        )
        job.mark = mark.encode()
        self.addCleanup(clear_away, job)
        return job

    def await_lines(self, job, count, line="ready\n"):
        self.assertEqual([job.stdout.readline() for _ in range(count)], [line] * count)

    def assert_gone(self, job):
        # Generous, for a busy machine: the grace is 1 s, and a survivor would stay for 60.
        self.assert_soon(lambda: not processes(job), 10, "processes of the job are left")


def processes(job):
    """The living processes of a job: their ids and their parents' ids."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if job.mark in (folder / "environ").read_bytes():
                status = (folder / "stat").read_text().rpartition(")")[2].split()
                found[int(folder.name)] = int(status[1])
    return found


def clear_away(job):
    for pid in processes(job):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    with job:
        pass
