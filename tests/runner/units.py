"""The cmocka programs of tests/unit, and the folders of Python tests."""

import os
import re
import unittest

from .context import TOP, Context, run
from .tally import Tally


def run_cmocka(context: Context, tally: Tally) -> None:
    for source in sorted((TOP / "tests/unit").glob("*.c")):
        if not context.selects(source.stem):
            continue
        status, output = run([str(context.build / "tests/unit" / source.stem)], 120)
        passes = len(re.findall(r"^\[ +OK \]", output, re.MULTILINE))
        tally.passed += passes
        for name in set(re.findall(r"^\[ +SKIPPED \] (\w+)$", output, re.MULTILINE)):
            tally.skip(f"{source.stem}.{name}", "cmocka's skip()")
        if status != 0 or passes == 0:
            tally.fail(f"unit/{source.stem}", output)


def flatten(suite: unittest.TestSuite) -> list[unittest.TestCase]:
    tests: list[unittest.TestCase] = []
    for item in suite:
        tests += flatten(item) if isinstance(item, unittest.TestSuite) else [item]
    return tests


def python_folders() -> list[str]:
    return sorted({path.parent.name for path in TOP.glob("tests/*/test_*.py")})


class Result(unittest.TestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed += 1


def run_python(folder: str, context: Context, tally: Tally) -> None:
    os.environ.update(TEST_BUILD=str(context.build), TEST_PREFIX=str(context.prefix))
    os.environ["TEST_FULL"] = "1" if context.full else ""
    found = unittest.TestSuite(
        unittest.defaultTestLoader.loadTestsFromName(f"tests.{folder}.{path.stem}")
        for path in sorted(TOP.glob(f"tests/{folder}/test_*.py"))
    )
    result = Result()
    unittest.TestSuite(test for test in flatten(found) if context.selects(test.id())).run(result)
    tally.passed += result.passed
    for test, trace in result.failures + result.errors:
        tally.fail(test.id(), trace)
    for test, reason in result.skipped:
        tally.skip(test.id().removeprefix("tests."), reason)
