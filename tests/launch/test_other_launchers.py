"""Tern's programs under MPICH's Hydra and under Slurm, and mpiexec inside an allocation."""

import hashlib
import random
import unittest

from tests.support import BUILD, MPIEXEC, TOP, compiled, mpiexec, run

from .jobs import MPICH, TestCase, actor, needs_mpich, needs_slurm, on_slurm


def strangers():
    return compiled("tests/network/strangers.c")


class NoPmi(TestCase):
    def test_several_tasks_without_pmi_fail(self):
        self.assert_fails(run(actor(), env={"SLURM_STEP_NUM_TASKS": "4"}), 1, "--mpi=pmix")

    def test_a_rank_number_is_no_pmi(self):
        """As under srun --mpi=cray_shasta."""
        result = run(actor(), env={"SLURM_STEP_NUM_TASKS": "4", "PMI_RANK": "1"})
        self.assert_fails(result, 1, "--mpi=pmix")

    def test_pmi_on_a_port_is_refused(self):
        self.assert_fails(run(actor(), env={"PMI_PORT": "none"}), 1, "leave out -pmi-port")


@unittest.skipIf("#define HAVE_PMIX" not in (BUILD / "config.h").read_text(), "built without PMIx")
class BrokenPmix(TestCase):
    def test_a_missing_server_is_named(self):
        result = run(actor(), env={"PMIX_NAMESPACE": "stale", "TMPDIR": str(self.scratch)})
        self.assert_fails(result, 1, "the launcher failed in PMIx_Init")

    def test_a_library_that_does_not_load_is_named(self):
        (self.scratch / "libpmix.so.2").touch()
        result = run(actor(), env={"PMIX_NAMESPACE": "job", "LD_LIBRARY_PATH": str(self.scratch)})
        self.assert_fails(result, 1, r"libpmix cannot be loaded \(.*file too short")

    def test_a_value_of_the_wrong_type_is_named(self):
        headers = self.output(run("pkg-config", "--cflags", "pmix")).split()
        library = compiled("tests/launch/odd_pmix.c", "-shared", "-fPIC", *headers)
        (self.scratch / "libpmix.so.2").symlink_to(library.resolve())
        result = run(actor(), env={"PMIX_NAMESPACE": "job", "LD_LIBRARY_PATH": str(self.scratch)})
        self.assert_fails(result, 1, r"the launcher has a malformed \w+ of rank")


@needs_mpich
class Hydra(TestCase):
    def hydra(self, *arguments):
        return run(MPICH / "bin/mpiexec.hydra", "-launcher", "fork", *arguments)

    def test_starts_our_programs(self):
        ranks = self.whole_job(self.output(self.hydra("-n", 1, actor(), ":", "-n", 2, actor())))
        self.assertEqual([r["appnum"] + r["neighbours"] for r in ranks], ["03", "13", "13"])

    def test_tells_us_the_nodes(self):
        result = self.hydra("-hosts", "127.0.0.2:2,127.0.0.3:1", "-n", 5, actor())
        ranks = self.whole_job(self.output(result))
        self.assertEqual([r["neighbours"] for r in ranks], list("44144"))

    def test_listeners_admit_the_job_and_no_stranger(self):
        result = self.hydra("-genv", "TERN_TRANSPORTS", "tcp", "-n", 2, strangers())
        self.assertEqual(self.output(result).count("ok "), 3)

    def test_passes_on_an_abort(self):
        for _ in range(10):
            self.assert_fails(self.hydra("-n", 3, actor(), "abort", 1, 7), 7, "MPI_Abort")

    def test_our_mpiexec_starts_mpichs_programs(self):
        program = self.scratch / "actor"
        self.output(run("gcc", f"-I{MPICH}/include", TOP / "tests/launch/actor.c", f"-L{MPICH}/lib",
                        f"-Wl,-rpath,{MPICH}/lib", "-lmpi", "-o", program))
        result = mpiexec("-n", 2, program, env={"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"})
        self.assertEqual(len(self.whole_job(self.output(result))), 2)


@needs_slurm
class Slurm(TestCase):
    def assert_two_nodes(self, result):
        ranks = self.whole_job(self.output(result))
        self.assertEqual([r["host"] + r["neighbours"] for r in ranks], ["one3"] * 3 + ["two2"] * 2)

    def test_srun_with_pmix(self):
        self.assert_two_nodes(on_slurm("srun", "--mpi=pmix", "-N2", "-n5", actor()))

    def test_srun_with_pmi2(self):
        self.assert_two_nodes(on_slurm("srun", "--mpi=pmi2", "-N2", "-n5", actor()))

    def test_listeners_admit_the_job_and_no_stranger(self):
        for plugin in ["pmix", "pmi2"]:
            result = on_slurm("env", "TERN_TRANSPORTS=tcp", "srun", f"--mpi={plugin}", "-n2",
                              strangers())
            self.assertEqual(self.output(result).count("ok "), 3)

    def test_an_arbitrary_distribution_has_its_true_nodes(self):
        for plugin in ["pmix", "pmi2"]:
            self.assert_two_nodes(on_slurm("srun", f"--mpi={plugin}", "-n5", "-m", "arbitrary",
                                           "-w", "one,one,one,two,two", actor()))

    def test_a_program_that_a_rank_starts_runs_by_itself(self):
        for plugin in ["pmix", "pmi2"]:
            result = on_slurm("srun", f"--mpi={plugin}", "-n2", actor(), "again")
            self.assertEqual(self.output(result).count("rank=0 size=1 "), 2)

    def test_mpiexec_passes_on_its_environment_in_a_job_that_exports_none(self):
        result = on_slurm("salloc", "-N2", "env", "SLURM_EXPORT_ENV=NONE", "WORD=here", MPIEXEC,
                          "-ppn", 1, "printenv", "WORD")
        self.assertEqual(self.output(result).split(), ["here"] * 2)

    def test_the_threads_of_pmix_are_bound_with_their_rank(self):
        result = on_slurm("srun", "--mpi=pmix", "-N1", "-n2", actor(), "threads")
        lines = self.output(result).splitlines()
        self.assertGreaterEqual(len(lines), 4)
        self.assertEqual(len(set(lines)), 2)

    def test_srun_without_pmi_fails(self):
        self.assert_fails(on_slurm("srun", "-n2", actor()), 1, "2 tasks with no PMI")

    def test_an_abort_ends_the_step(self):
        for plugin in ["pmix", "pmi2"]:
            result = on_slurm("srun", f"--mpi={plugin}", "-N2", "-n4", actor(), "abort", 1, 7)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn("MPI_Abort", result.stderr)

    def test_mpiexec_fills_an_allocation(self):
        self.assert_two_nodes(on_slurm("salloc", "-N2", "-n5", MPIEXEC, actor()))

    def test_bytes_pass_through_srun_unchanged(self):
        data = random.Random(1).randbytes(1 << 20) + bytes(5000)
        result = on_slurm("salloc", "-N2", MPIEXEC, "cat", input=data, text=False)
        self.assertEqual(hashlib.md5(self.output(result)).digest(), hashlib.md5(data).digest())
