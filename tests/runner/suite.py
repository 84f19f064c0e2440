"""Runs the programs of tests/mpi in each variant: a transport, a layout, an ABI or a sanitizer."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from . import programs
from .context import TOP, Context, run
from .tally import Tally

SLOW_SECONDS = 5


@dataclass(frozen=True)
class Variant:
    name: str
    settings: list[str] = field(default_factory=list)
    hosts: int = 1  # more are pretended
    every_size: bool = False  # otherwise one size, unless --full
    smallest_size: bool = False  # ... and that is the largest, unless this is set
    compiler: str = "mpicc"
    sanitizers: str = ""  # then it has a build of its own, build-NAME
    wrapper: str = ""  # runs mpiexec, and gets the build folder first


# Some tests ask for more memory than there is, and expect an error.
ASAN = "ASAN_OPTIONS=allocator_may_return_null=1"
TSAN = "TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1"

VARIANTS = [
    Variant("shm", every_size=True),
    Variant("tcp", ["TERN_TRANSPORTS=tcp"]),
    Variant("nodes", ["TERN_TRANSPORTS=shm,tcp"], hosts=3),
    Variant("standin", ["STANDIN_IN_ORDER=1", "STANDIN_DEVICES=2"], wrapper="tests/standin/run"),
    Variant("abi", compiler="mpicc_abi", smallest_size=True),
    Variant("asan", ["TERN_TRANSPORTS=shm,tcp", ASAN], hosts=2, sanitizers="address,undefined"),
    Variant("asan-verbs", [ASAN], sanitizers="address,undefined", wrapper="tests/standin/run"),
    Variant("tsan", [TSAN], sanitizers="thread"),
]


@dataclass(frozen=True)
class Job:
    program: str
    label: str
    command: list[str]
    seconds: int


def choose_sizes(variant: Variant, sizes: list[int], full: bool) -> list[int]:
    if variant.every_size or (full and not variant.smallest_size):
        return sizes
    if variant.smallest_size:
        return [min((size for size in sizes if size > 1), default=1)]
    return [max(sizes)]


def host_options(hosts: int, size: int) -> list[str]:
    """Uneven shares, and ranks that wrap around, so that a node's ranks are not all neighbours."""
    if hosts == 1:
        return []
    slots = [2 if size > 2 else 1] + [1] * (hosts - 1)
    names = ",".join(f"host{index}:{count}" for index, count in enumerate(slots))
    return ["--launcher", "local", "-hosts", names]


def plan_jobs(variant: Variant, context: Context, tally: Tally, seconds: int) -> list[Job]:
    """Builds the programs, and lists their runs."""
    build, prefix = context.build, context.prefix
    flags = []
    if variant.sanitizers:
        build = TOP / f"build-{variant.name.removesuffix('-verbs')}"
        prefix = build / "prefix"
        flags = ["-g1", f"-fsanitize={variant.sanitizers}", "-fno-sanitize-recover=all"]
    wanted = []
    for program in programs.find(context):
        if reason := program.reason_to_skip(variant.name):
            tally.skip(program.name, reason)
        elif variant.sanitizers != "thread" or program.is_threaded:
            wanted.append(program)
    folder = build / "suite" / variant.compiler
    wrapper = [str(TOP / variant.wrapper), str(build)] if variant.wrapper else []
    launcher = [*wrapper, str(context.prefix / "bin/mpiexec"), "--timeout", str(seconds)]
    compiler = [str(prefix / "bin" / variant.compiler), *flags]
    return [
        make_job(variant, launcher, folder / program.name, size, settings, context.full, seconds)
        for program in programs.build(wanted, compiler, folder, tally)
        for size in choose_sizes(variant, program.sizes, context.full)
        for settings in program.settings
    ]


def make_job(
    variant: Variant,
    launcher: list[str],
    program: Path,
    size: int,
    settings: list[str],
    full: bool,
    seconds: int,
) -> Job:
    command = ["env", *variant.settings, *settings, *launcher, *host_options(variant.hosts, size)]
    command += ["-n", str(size), str(program)]
    # The slow tests move gigabytes, which is for the variants that run at native speed.
    if full and not variant.sanitizers and not variant.smallest_size:
        command.append("--full")
    label = " ".join([f"{variant.name}/{program.name}", f"on {size} ranks", *settings])
    return Job(program.name, label, command, seconds)


def record(job: Job, status: int, output: str, tally: Tally) -> None:
    passes = re.findall(r"^ok \w+$", output, re.MULTILINE)
    skips = re.findall(r"^skip (\w+): (.*)$", output, re.MULTILINE)
    tally.passed += len(passes)
    for name, reason in skips:
        tally.skip(f"{job.program}.{name}", reason)
    if status != 0 or not (passes or skips):
        others = [line for line in output.splitlines() if line not in passes[:-1]]
        tally.fail(job.label, "\n".join([*others, f"status {status}: {' '.join(job.command)}"]))


def run_variant(variant: Variant, context: Context, tally: Tally) -> None:
    # One job at a time: ranks that believe they have a core to themselves spin on it.
    for job in plan_jobs(variant, context, tally, 600 if context.full else 60):
        start = time.monotonic()
        record(job, *run(job.command, job.seconds + 10), tally)
        if (seconds := time.monotonic() - start) > SLOW_SECONDS and not context.full:
            print(f"slow: {job.label} took {seconds:.0f} s", flush=True)
