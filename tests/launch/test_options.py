"""mpiexec's command line, hostfiles and allocations."""

import os
import socket

from tests.support import MPIEXEC, PREFIX, denying, mpiexec, run

from .jobs import PRETEND, TestCase, actor, descriptions


class Spellings(TestCase):
    def test_counts(self):
        for options in ["-n 3", "-np 3", "--np 3", "--n=3", "-n3", "-ppn 3", "-N 3",
                        "--oversubscribe --allow-run-as-root -n 3", "--map-by ppr:3:node"]:
            self.assertEqual(len(self.describe(*options.split())), 3, options)

    def test_a_program_runs_without_a_launcher(self):
        self.assertEqual(len(self.whole_job(self.output(run(actor())))), 1)

    def test_mpirun_is_mpiexec(self):
        self.assertEqual(self.output(run(PREFIX / "bin/mpirun", "-n", 2, "echo", "a")), "a\na\n")

    def test_host_lists(self):
        for option in ["-host", "-hosts", "--host", "-H"]:
            self.assertEqual(self.hosts(option, "a:2,b"), "a a b")
        self.assertEqual(self.hosts("-hosts", "a, b,", "-n", 5), "a b a b a")
        self.assertEqual(self.hosts("-hosts", "a,b,a", "-ppn", 2), "a a b b")
        self.assertEqual(self.hosts("-hosts", "a:3,b", "-map-by", "node", "-n", 6), "a b a a a b")
        self.assertEqual(self.hosts("-hosts", "n.one,n.two,N.One"), "n.one n.two n.one")

    def test_ranks_know_their_pretend_node(self):
        ranks = self.describe(*PRETEND, "-hosts", "a:2,b:3,a", "-n", 6)
        self.assertEqual([r["host"] + r["neighbours"] for r in ranks], "a3 a3 b3 b3 b3 a3".split())

    def test_names_of_this_machine_are_one_node_and_need_no_ssh(self):
        names = f"localhost,127.0.0.1,{socket.gethostname()}"
        ranks = self.describe("--launcher-exec", "false", "-hosts", names)
        self.assertEqual([r["neighbours"] for r in ranks], ["3"] * 3)

    def test_several_programs_form_one_job(self):
        result = mpiexec(*PRETEND, "-hosts", "a:2,b:4", "-n", 1, actor(), ":", "-n", 2, actor(),
                         ":", "-host", "c", actor())
        self.whole_job(self.output(result))
        ranks = descriptions(result.stdout)
        self.assertEqual([r["host"] + r["appnum"] for r in ranks], ["a0", "a1", "b1", "c2"])
        self.assertEqual(ranks[0]["universe"], "7")

    def test_variables(self):
        show = ["sh", "-c", "echo $PMI_RANK $A $B $C $D $E"]
        result = mpiexec("-genv", "A", "1", "-genv", "B=2", "-x", "C=3", "-x", "D", "-env", "E",
                         "5", *show, ":", "-env", "A=6", *show, env={"D": "4"})
        self.assertEqual(sorted(self.output(result).splitlines()), ["0 1 2 3 4 5", "1 6 2 3 4"])

    def test_each_program_keeps_the_value_that_x_gave_it(self):
        show = ["sh", "-c", "echo $PMI_RANK $A"]
        result = mpiexec("-x", "A=1", *show, ":", "-x", "A=2", *show, ":", *show)
        self.assertEqual(sorted(self.output(result).splitlines()), ["0 1", "1 2", "2 2"])
        self.assertEqual(self.output(mpiexec("-env", "A=1", "-x", "A=2", *show)), "0 1\n")

    def test_programs_may_repeat_an_option_of_the_job(self):
        self.assertEqual(self.hosts("-host", "a", "-ppn", 2, "true", ":", "-host", "b", "-ppn", 2),
                         "a a b b")

    def test_variables_give_mpiexecs_own_settings_too(self):
        for option in ["-x", "-genv"]:
            result = mpiexec(option, "TERN_BIND=no", "--report-bindings", "true")
            self.assert_fails(result, 0, "is not bound")
        result = mpiexec("-x", "TERN_BIND=no", "-bind-to", "core", "--report-bindings", "true")
        self.assert_fails(result, 0, "is bound to")

    def test_version(self):
        self.assertRegex(self.output(mpiexec("--version")), r"\Ampiexec \(Tern\) [\d.]+\n\Z")

    def test_open_mpis_parameters_get_a_warning(self):
        result = mpiexec("--mca", "btl", "self,tcp", "echo", "a")
        self.assertEqual(self.output(result), "a\n")
        self.assertIn("ignoring Open MPI's --mca btl self,tcp", result.stderr)

    def test_a_variable_gives_the_universe_size(self):
        self.assertEqual(self.describe(env={"MPIEXEC_UNIVERSE_SIZE": "9"})[0]["universe"], "9")

    def test_a_current_directory_that_is_gone_needs_wdir(self):
        lost = ["sh", "-c", 'mkdir "$0"; cd "$0"; rmdir "$0"; exec "$@"', self.scratch / "gone"]
        self.assert_fails(run(*lost, MPIEXEC, "true"), 2, "the current directory is gone")
        self.assertEqual(self.output(run(*lost, MPIEXEC, "-wdir", "/", "pwd")), "/\n")

    def test_the_option_for_spawning_is_not_for_users(self):
        self.assert_fails(mpiexec("--spawned", "true"), 2, "--spawned is for MPI_Comm_spawn\n")
        result = run("sh", "-c", '"$0" --spawned 0 true 3>&2', MPIEXEC)
        self.assert_fails(result, 2, "MPI_Comm_spawn of this version")

    def test_options_after_the_program_are_its_own(self):
        self.assertEqual(self.output(mpiexec("echo", "-np", "--help")), "-np --help\n")

    def test_working_directory_and_a_program_in_it(self):
        folder = self.scratch.resolve() / "a folder"
        folder.mkdir()
        (folder / "where").write_text("#!/bin/sh\npwd -P\n")
        (folder / "where").chmod(0o755)
        result = mpiexec("-wdir", "a folder", "where", cwd=self.scratch)
        self.assertEqual(self.output(result), f"{folder}\n")

    def test_bad_usage_is_named(self):
        for arguments, message in [
            ("", "no program"),
            ("-n 2 true :", "no program"),
            ("-n 0 true", '-n: "0" is not a number from 1'),
            ("-n 2x true", '"2x" is not a number'),
            ("-n 99999999999999999999 true", "is not a number"),
            ("-n 4194304 true : true", "at most 4194304 ranks"),
            ("--frobnicate true", "frobnicate"),
            ("-v true", "unknown option -v;"),
            ("-r ssh true", "unknown option -r;"),
            ("true : -nolocal true", "unknown option -nolocal;"),
            ("-file a true", "unknown option -file;"),
            ("-n", "requires an argument"),
            ("-host a -f /dev/null true", "-hosts or a hostfile, not both"),
            ("-ppn 1 true : -ppn 3 true", "-ppn holds for the whole job, but is both 1 and 3"),
            ("-bind-to core true : -bind-to numa true", "-bind-to holds for the whole job"),
            ("-map-by core true : -map-by numa true", "-map-by holds for the whole job"),
            ("-bind-to socket:2 true", '"2" cannot follow socket'),
            ("-map-by socket:span true", '"span" cannot follow socket'),
            ("-hosts fd00::2 true", "for an IPv6 address"),
            ("-genv A", "A needs a value"),
            ("-x =1 true", '"=1" names no variable'),
            ("--launcher rsh true", '"rsh" is not ssh, slurm or local'),
            ("-bind-to banana true", '"banana" is not hwthread'),
            ("-map-by ppr true", "is not a number"),
            ("-hosts , true", "names no host"),
            ("-hosts -oOption=1 true", "is not a host name"),
            ("-hosts a;b true", "is not a host name"),
            ("-hosts $(a) true", "is not a host name"),
            ("-f /nonexistent true", "cannot read the hostfile /nonexistent: No such"),
            ("-f / true", "Is a directory"),
            ("-f /dev/zero true", "/dev/zero:1: a zero byte"),
        ]:
            self.assert_fails(mpiexec(*PRETEND, *arguments.split()), 2, message)

    def test_what_cannot_start_is_named_once(self):
        result = mpiexec("-n", 4, "no-such-program")
        self.assert_fails(result, 127, r"\Ampiexec: cannot run no-such-program on \S+: No .*\n\Z")
        self.assert_fails(mpiexec("-wdir", "/nonexistent", "true"), 127, "directory /nonexistent")
        self.assert_fails(mpiexec("-wdir", "/usr", "./absent"), 127, "run ./absent in /usr on")

    def test_a_script_with_crlf_is_not_called_missing(self):
        script = self.scratch / "script"
        script.write_bytes(b"#!/bin/sh\r\ntrue\r\n")
        script.chmod(0o755)
        self.assert_fails(mpiexec(script), 127, "interpreter .*CRLF.* of .*script")


class Hostfiles(TestCase):
    def write(self, content):
        path = self.scratch / "hosts"
        path.write_bytes(content)
        return path

    def test_all_forms_read_alike(self):
        for content in [
            b"a:2\nb:1\n",
            b"a slots=2\nb",
            b"a\na\nb\n",
            b"# cluster\n\n  a : 2  # two\n\t\nb\tSLOTS = 1 max_slots=8\n",
            b"a:2\r\n\r\nb\r\n",
            b"a 2\rb\r",
            b"\xef\xbb\xbfa max-slots=2\nb\n",
        ]:
            self.assertEqual(self.hosts("-f", self.write(content)), "a a b", content)
        for option in ["-hostfile", "--hostfile", "-machinefile"]:
            self.assertEqual(self.hosts(option, self.write(b"a:2\nb")), "a a b")

    def test_errors_give_the_line(self):
        for content, message in [
            (b"a\r\n\r\nb:two\r\n", 'hosts:3: unexpected "two"'),
            (b"a\nb slots=0\n", 'hosts:2: "0" is not a number'),
            (b"a slots=\n", "hosts:1: .* is not a number"),
            (b"a:2 slots=3\n", "hosts:1: a has two counts"),
            (b"a b\n", 'hosts:1: unexpected "b"'),
            (b"#\n-a\n", "hosts:2: .* is not a host name"),
            (b":2\n", "hosts:1: .* does not start with a host name"),
            (b"a" * 5000, "hosts:1: the line is longer"),
            ("a\n".encode("utf-16"), "hosts:1: .*UTF-8"),
            (b"# nothing\n", "names no host"),
        ]:
            self.assert_fails(mpiexec(*PRETEND, "-f", self.write(content), "true"), 2, message)

    def test_an_endless_file_is_refused(self):
        result = run("sh", "-c", 'yes a | "$0" -f /dev/stdin true', MPIEXEC)
        self.assert_fails(result, 2, "stdin:4194305: more than 4194304 hosts")

    def test_pbs_and_lsf_allocations(self):
        path = str(self.write(b"a\na\nb\n"))
        for env in [{"PBS_NODEFILE": path}, {"PBS_NODEFILE": "", "LSB_DJOB_HOSTFILE": path},
                    {"LSB_DJOB_HOSTFILE": "", "LSB_MCPU_HOSTS": "a 2 b 1 "}]:
            self.assertEqual(self.hosts(env=env), "a a b")
            self.assertEqual(self.hosts("-hosts", "c", env=env), "c")

    def test_slurm_allocation(self):
        scontrol = self.scratch / "scontrol"
        scontrol.write_text('#!/bin/sh\n[ "$3" = "n[1-3]" ] && printf "n1\\nn2\\nn3\\n"\n')
        scontrol.chmod(0o755)
        env = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "n[1-3]",
               "SLURM_TASKS_PER_NODE": "2(x2),1", "PATH": f"{self.scratch}:{os.environ['PATH']}"}
        self.assertEqual(self.hosts(env=env), "n1 n1 n2 n2 n3")
        self.assertEqual(self.hosts(env=env | {"SLURM_JOB_NODELIST": "a,b"}), "a a b b")
        self.assert_fails(mpiexec(*PRETEND, "true", env=env | {"SLURM_JOB_NODELIST": "m[1-2]"}), 2,
                          "scontrol show hostnames .* names no host")
        self.assert_fails(run(*denying("pipe2"), MPIEXEC, *PRETEND, "true", env=env), 1,
                          "cannot run scontrol")
