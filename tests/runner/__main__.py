"""Runs the tests on builds that exist. scripts/test makes them first."""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import rdma, suite, units
from .context import TOP, Context, hear_the_keyboard, leave_any_allocation
from .tally import Tally

STAGES: dict[str, Callable[[Context, Tally], None]] = {
    "unit": units.run_cmocka,
    **{variant.name: partial(suite.run_variant, variant) for variant in suite.VARIANTS},
    **{folder: partial(units.run_python, folder) for folder in units.python_folders()},
    "rdma": rdma.run_stage,
}
SLOW_STAGES = {"tsan"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test")
    parser.add_argument("--full", action="store_true", help="add the slow tests")
    parser.add_argument("--stage", action="append", choices=STAGES, help="run only this stage")
    parser.add_argument("--list", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--build", type=Path, default=TOP / "build-test", help="another build")
    parser.add_argument("--prefix", type=Path, help="where that build is installed")
    parser.add_argument("pattern", nargs="*", help="run only programs whose name holds this")
    return parser.parse_intermixed_args()


def main() -> int:
    arguments = parse_arguments()
    stages = arguments.stage or [s for s in STAGES if arguments.full or s not in SLOW_STAGES]
    if arguments.list:
        print("\n".join(stages))
        return 0
    build = arguments.build.resolve()
    prefix = (arguments.prefix or build / "prefix").resolve()
    context = Context(build, prefix, arguments.full, arguments.pattern)
    leave_any_allocation()
    hear_the_keyboard()
    total = Tally()
    for stage in stages:
        tally = Tally()
        start = time.monotonic()
        STAGES[stage](context, tally)
        print(f"{stage:8} {time.monotonic() - start:5.0f} s   {tally}", flush=True)
        total.add(tally)
    for skip, count in sorted(total.skips.items()):
        print(f"skipped {skip}" + (f" ({count} runs)" if count > 1 else ""))
    for name in total.failures:
        print(f"failed  {name}")
    print(total)
    return 1 if total.failures or not (total.passed or total.skips) else 0


sys.exit(main())
