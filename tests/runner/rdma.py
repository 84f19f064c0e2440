"""The MPI suite over verbs: on this machine's RDMA device, or else on soft-RoCE in QEMU guests."""

import platform
import re
import shlex
import shutil
import sys
from pathlib import Path

from . import programs, suite
from .context import TOP, Context, run
from .tally import Tally

VERBS = suite.Variant("rdma", ["TERN_TRANSPORTS=verbs"], smallest_size=True)
RESULT = re.compile(r"^=begin (\d+)\n(.*?)^=end (\d+) (\d+) (\d+)$", re.MULTILINE | re.DOTALL)
SLOW_SECONDS = 30


def has_device() -> bool:
    states = Path("/sys/class/infiniband").glob("*/ports/*/state")
    return any("ACTIVE" in state.read_text() for state in states)


def run_batch(
    jobs: list[tuple[suite.Job, int]], machine: list[str], script: Path, tally: Tally
) -> None:
    """Runs jobs from one script, as a guest takes long to boot. With each job comes the least
    number of packets that the device has to count."""
    packets = shlex.quote(str(TOP / "tests/rxe/packets"))
    script.write_text("".join(
        f"echo =begin {index}; before=$({packets}); SECONDS=0\n"
        f"{shlex.join(job.command)} </dev/null 2>&1\n"
        f"printf '\\n=end %d %d %d\\n' $? $(($({packets}) - before)) $SECONDS\n"
        for index, (job, _) in enumerate(jobs)
    ))
    _, output = run([*machine, "bash", str(script)], 1800)
    results = RESULT.findall(output)
    for index, text, status, counted, seconds in results:
        job, least = jobs[int(index)]
        suite.record(job, int(status), text, tally)
        if int(status) == 0 and int(counted) < least:
            tally.fail(job.label, f"the device counted {counted} packets, fewer than {least}")
        if int(seconds) > SLOW_SECONDS:
            print(f"slow: {job.label} took {seconds} s", flush=True)
    if len(results) < len(jobs):
        tally.fail(f"rdma: {len(jobs) - len(results)} jobs did not finish", output)


def run_between_hosts(context: Context, cluster: list[str], tally: Tally) -> None:
    """No setting is made, so the job itself has to choose verbs, over ssh."""
    program = programs.Program(TOP / "tests/rxe/two_hosts.c")
    folder = context.build / "suite/rxe"
    if not context.selects(program.name):
        return
    if programs.build([program], [str(context.prefix / "bin/mpicc")], folder, tally):
        launcher = [str(context.prefix / "bin/mpiexec"), "--timeout", "120"]
        command = [*launcher, "-hosts", "node0,node1", "-n", "4", str(folder / program.name)]
        job = suite.Job(program.name, "rdma/two_hosts", command, 120)
        # node0 sends over 2 MiB, and a packet holds at most 4096 bytes.
        run_batch([(job, 512)], [*cluster, "-n", "2", "--"], folder / "jobs", tally)


def run_network_tests(context: Context, tally: Tally) -> None:
    command = ["env", "-C", str(TOP), f"TEST_BUILD={context.build}"]
    command += [f"TEST_PREFIX={context.prefix}", f"TEST_FULL={'1' if context.full else ''}"]
    command += [sys.executable, "-B", "-m", "tests.network.guests"]
    if context.selects("guests"):
        suite.record(suite.Job("guests", "rdma/guests", command, 1600), *run(command, 1600), tally)


def run_stage(context: Context, tally: Tally) -> None:
    cluster = [str(TOP / "tests/rxe/cluster"), "-t", "1700"]
    can_emulate = platform.machine() == "x86_64" and shutil.which("qemu-system-x86_64")
    if not has_device() and not can_emulate:
        tally.skip("rdma", "there is no RDMA device, and the guests need QEMU on x86-64")
        return
    jobs = suite.plan_jobs(VERBS, context, tally, 120)
    counted = [(job, 0 if " on 1 ranks" in job.label else 1) for job in jobs]
    machine = [] if has_device() else [*cluster, "-n", "1", "-c", "2", "--"]
    if jobs:
        run_batch(counted, machine, context.build / "suite/rdma-jobs", tally)
    if has_device():
        tally.skip("two_hosts", "QEMU is not used where there is an RDMA device")
    else:
        run_between_hosts(context, cluster, tally)
        run_network_tests(context, tally)
