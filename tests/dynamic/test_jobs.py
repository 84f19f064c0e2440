"""How jobs that spawn or connect start, fail and end."""

import re
import socket
import struct
import subprocess
from pathlib import Path

from tests import support
from tests.launch.jobs import FAKE_SSH, MPICH, needs_mpich, needs_slurm, on_slurm
from tests.support import MPIEXEC, TOP, mpiexec, run


def relative():
    return support.compiled("tests/dynamic/relative.c")


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Spawning:
    def play(self, steps, **options):
        return run(*self.launcher, relative(), *steps.split(), **options)

    def assert_nobody_is_left(self, result, count):
        pids = re.findall(r"pid (\d+)", result.stdout)
        self.assertEqual(len(pids), count)
        self.assert_soon(lambda: not any(map(is_alive, pids)), 5, "a child is still running")

    def test_the_job_waits_for_children_and_shows_their_output(self):
        with open(self.scratch / "out", "w") as out:
            steps = "spawn disconnect nap say late end disconnect finalize".split()
            subprocess.run([*self.launcher, relative(), *steps], stdout=out, timeout=30, check=True)
        self.assertEqual((self.scratch / "out").read_text().split(), ["finalized", "late", "late"])

    def test_finalize_waits_for_a_connected_job(self):
        result = self.play("spawn nap say late nap end finalize")
        self.assertEqual(self.output(result).split(), ["late", "late", "finalized"])

    def test_a_crashing_child_ends_the_job(self):
        result = self.play("spawn pid sum crash end sum sleep", timeout=10)
        self.assert_fails(result, 137, r"(?s)killed by signal 9.*the spawned job .*relative")
        self.assert_nobody_is_left(result, 2)

    def test_a_crashing_parent_takes_its_children_along(self):
        result = self.play("spawn pid sum sleep end sum nap crash", timeout=10)
        self.assertNotEqual(result.returncode, 0)
        self.assert_nobody_is_left(result, 2)

    def test_a_child_that_fails_after_finalizing_sets_the_status_and_ends_nothing(self):
        result = self.play("spawn disconnect fail end disconnect nap say done")
        self.assert_fails(result, 7, "has failed with status 7")
        self.assertEqual(result.stdout, "done\n")

    def test_path_and_wdir_start_from_the_parents_directory(self):
        (self.scratch / "bin").mkdir()
        (self.scratch / "work").mkdir()
        (self.scratch / "bin/child").symlink_to(relative())
        result = self.play("program child hint path none:bin hint wdir work spawn place end",
                           cwd=self.scratch)
        self.assertEqual(self.output(result).count(f" in {self.scratch.resolve()}/work\n"), 2)

    def test_a_hostfile_that_is_missing_is_named(self):
        result = self.play("hint hostfile /nonexistent spawn end")
        self.assert_fails(result, 1, "MPI_Comm_spawn.*cannot read the hostfile /nonexistent")

    def test_a_current_directory_that_is_gone_is_named(self):
        (self.scratch / "gone").mkdir()
        result = run(*self.launcher, "sh", "-c", 'cd gone; rmdir ../gone; exec "$0" spawn end',
                     relative(), cwd=self.scratch)
        self.assert_fails(result, 1, "MPI_Comm_spawn.*the current directory: No such")

    def test_children_start_with_the_handler_that_the_key_names(self):
        result = self.play("hint mpi_initial_errhandler MPI_Errors_Return spawn handlers late end")
        self.assertEqual(sorted(self.output(result).splitlines()),
                         ["error 1"] * 2 + ["mpi_errors_return 3"] * 2)

    def test_an_unknown_initial_handler_is_refused(self):
        self.assert_fails(self.play("hint mpi_initial_errhandler ignore spawn end"), 1,
                          'mpi_initial_errhandler is "ignore"; it takes mpi_errors_are_fatal')

    def test_children_see_their_parents_names(self):
        result = self.play("open spawn lookup connect sum end accept sum",
                           env={"TERN_NAME_DIRECTORY": str(self.scratch)})
        self.assertEqual(sorted(self.output(result).splitlines()[1:]), ["met 1", "met 2"])
        self.assertEqual(list(self.scratch.iterdir()), [])


class FromASingleton(Spawning, support.TestCase):
    launcher = []


class UnderMpiexec(Spawning, support.TestCase):
    launcher = [MPIEXEC, "-n", "1"]

    def hosts(self, steps):
        result = mpiexec("--launcher", "local", "-hosts", "a:2,b:1,c:4", "-n", 1, relative(),
                         *steps.split())
        return sorted(re.findall(r" on (\w+) ", self.output(result)))

    def test_children_take_the_free_slots(self):
        self.assertEqual(self.hosts("spawn place end spawn place end"), ["a", "b", "c", "c"])

    def test_the_host_key_places_children(self):
        self.assertEqual(self.hosts("hint host x,y spawn place end"), ["x", "y"])

    def test_a_remote_rank_spawns_through_the_jobs_remote_shell(self):
        result = mpiexec(*FAKE_SSH, "-hosts", "a,b:2", "-n", 1, relative(),
                         *"spawn say child sum end sum".split())
        self.assertEqual(sorted(self.output(result).splitlines()),
                         ["child", "child", "met 1", "met 2"])

    def test_the_memory_of_departed_children_is_unmapped(self):
        result = self.play("spawn sum disconnect end sum disconnect " * 8 + "mappings")
        self.assertIn("1 mappings", self.output(result).splitlines())

    def test_the_initial_handler_of_a_program_is_not_its_childrens(self):
        result = mpiexec("-n", 1, "-initial-errhandler", "mpi_errors_return", relative(),
                         *"handlers spawn handlers end".split())
        self.assertEqual(sorted(self.output(result).splitlines()),
                         ["mpi_errors_are_fatal 0"] * 2 + ["mpi_errors_return 2"])

    def test_mpiexec_refuses_an_unknown_initial_handler(self):
        self.assert_fails(mpiexec("-initial-errhandler", "ignore", relative()), 2,
                          '"ignore" is not mpi_errors_are_fatal')

    @needs_mpich
    def test_another_launcher_cannot_spawn(self):
        result = run(MPICH / "bin/mpiexec", "-n", 1, relative(), "spawn", "end")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("this job's launcher cannot spawn", result.stderr)


@needs_slurm
class UnderSlurm(support.TestCase):
    def test_mpiexec_spawns_across_an_allocation(self):
        result = on_slurm("salloc", "-N2", "--ntasks-per-node=2", MPIEXEC, "-n", 1, relative(),
                          *"spawn place sum end sum".split())
        self.assertEqual(sorted(re.findall(r" on (\w+) ", self.output(result))), ["one", "two"])
        self.assertEqual(sorted(re.findall(r"met (\d)", result.stdout)), ["1", "2"])

    def test_a_rank_that_srun_started_for_mpiexec_spawns(self):
        result = on_slurm("salloc", "-N2", MPIEXEC, "-hosts", "two,one,two", "-n", 1, relative(),
                          *"spawn place sum end sum".split())
        self.assertEqual(sorted(re.findall(r" on (\w+) ", self.output(result))), ["one", "two"])

    def test_srun_cannot_spawn(self):
        for plugin in ["pmix", "pmi2"]:
            result = on_slurm("srun", f"--mpi={plugin}", "-N2", "-n2", relative(), "spawn", "end")
            self.assertNotEqual(result.returncode, 0)
            self.assertIn("cannot spawn; start it with Tern's mpiexec", result.stderr)


class SeparateJobs(support.TestCase):
    def settings(self, **more):
        return {"TERN_NAME_DIRECTORY": str(self.scratch), "TERN_NAME_SCOPE": "test", **more}

    def serve(self, steps, **more):
        variables = [word for pair in self.settings(**more).items() for word in ("-genv", *pair)]
        server = subprocess.Popen(
            [MPIEXEC, "--timeout", "20", *variables, "-n", "2", relative(), "open", *steps.split()],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        return server, server.stdout.readline()

    def call(self, *steps, **more):
        return mpiexec("-n", 3, relative(), *steps, env=self.settings(**more))

    def test_clients_come_by_name_and_by_port_over_either_transport(self):
        for transports in ["shm,tcp", "tcp"]:
            server, port = self.serve("accept sum disconnect accept sum",
                                      TERN_TRANSPORTS=transports)
            for steps in [["lookup", "connect", "sum", "disconnect"],
                          ["port", f" {port}\r\n", "connect", "sum"]]:
                self.assertEqual(self.output(self.call(*steps, TERN_TRANSPORTS=transports)),
                                 "met 2\n")
            self.assertEqual(server.stdout.read(), "met 3\nmet 3\n")
            self.assertEqual(server.wait(), 0)

    def test_only_the_whole_name_opens_a_port(self):
        server, port = self.serve("accept sum")
        fields = port.split(":")
        with socket.create_connection(("127.0.0.1", int(re.match(r"\d+", fields[4])[0]))) as silent:
            silent.sendall(b"abc")
            wrong = port.replace(fields[1], f"{int(fields[1], 16) ^ 1:016x}")
            self.assert_fails(self.call("port", wrong, "connect"), 1, "its name is wrong")
            self.assertEqual(self.output(self.call("port", port, "connect", "sum")), "met 2\n")
        self.assertEqual(server.wait(), 0)

    def test_a_port_outlasts_callers_that_give_up_or_stay_silent(self):
        server, port = self.serve("accept sum")
        fields = port.split("/")[0].split(":")
        address = "127.0.0.1", int(fields[4])
        silent = [self.enterContext(socket.create_connection(address, 10)) for _ in range(65)]
        self.assertEqual(silent[0].recv(1), b"", "the longest silent makes room")
        with socket.create_connection(address, 10) as quitter:
            quitter.sendall(struct.pack("Q", int(fields[1], 16)))
            self.assertEqual(quitter.recv(8), struct.pack("Q", int(fields[2], 16)))
        self.assertEqual(self.output(self.call("port", port, "connect", "sum")), "met 2\n")
        self.assertEqual(server.wait(), 0)

    def test_a_setting_limits_the_wait_to_be_accepted(self):
        _, port = self.serve("sleep")
        self.assert_fails(self.call("port", port, "connect", TERN_CONNECT_SECONDS="1"), 1,
                          "nobody called MPI_Comm_accept on the port in 1 s")

    def test_a_name_is_taken_once_and_only_in_its_scope(self):
        self.serve("sleep")
        self.assert_fails(self.call("open"), 1, "already published")
        self.assert_fails(self.call("lookup", TERN_NAME_SCOPE=""), 1, "same TERN_NAME_SCOPE")

    def test_a_name_dies_with_its_publisher(self):
        self.serve("nap crash")[0].wait()
        self.assert_fails(self.call("lookup"), 1, "is not published")
        self.output(self.call("open"))

    def test_the_failure_of_a_connected_job_ends_the_other(self):
        _, port = self.serve("accept nap crash")
        self.assert_fails(self.call("port", port, "connect", "sum"), 1,
                          "a job that is connected to this one has ended")

    def test_the_failure_of_a_job_that_has_disconnected_harms_nobody(self):
        script = """job() { "$1" --timeout 30 -n 2 "$2" "${@:3}" </dev/null; }
                    job "$@" open accept sum disconnect accept sum | {
                        read -r port
                        job "$@" port "$port" connect sum disconnect nap nap nap crash
                        sleep 3; job "$@" port "$port" connect sum && cat; }"""
        for transport in support.TRANSPORTS:
            with self.subTest(transport):
                result = run(*support.over(transport), "bash", "-c", script, "bash", MPIEXEC,
                             relative(), env=self.settings(TERN_NETWORK_TIMEOUT="2"))
                self.assertEqual(self.output(result), "met 2\n" * 4)

    def test_jobs_on_two_hosts_meet(self):
        hosts = TOP / "tests/network/two-hosts"
        trial = run(hosts, "true")
        if trial.returncode:
            self.skipTest(f"no network namespaces here: {trial.stderr.strip()}")
        script = """job() { "$1" --on "$4" "$2" --timeout 20 -n 2 "$3" "${@:5}" </dev/null; }
                    job "$@" left open accept sum | {
                        read -r port && job "$@" right port "$port" connect sum && cat; }"""
        result = run(hosts, "bash", "-c", script, "bash", hosts, MPIEXEC, relative(),
                     env=self.settings(TERN_TRANSPORTS="shm,tcp"))
        self.assertEqual(self.output(result), "met 2\nmet 2\n")
