"""The lines in which test runners, linters and compilers sum up, and the line that tells most of an error."""

import re
from typing import NamedTuple

from continuity.analysis.text.patterns import lazy_pattern


class Summary(NamedTuple):
    family: str  # as in `kinds.Purpose`
    passed: bool
    text: str
    is_whole: bool  # it counts failures too, so it holds even if a filter hid other lines


def _lines(*patterns: str) -> re.Pattern[str]:
    return lazy_pattern("|".join(patterns))


_N = r"[1-9]\d*"
_FAILED = {
    "test": _lines(
        rf"(?:Tests?|Test (?:Files|Suites)):? +(?:\d+ \w+(?:,| \|) )*{_N} failed",  # Jest, Vitest
        rf"Errors +{_N} errors?$",
        rf"(?:\d+ \w+, )*{_N} (?:failed|errors?)\b(?:, \d+ \w+)* in [\d.]+ ?s",  # pytest
        rf"(?:\d+ \w+(?:,| \|) )*{_N} (?:failed|failing|fail)(?:(?:,| \|) \d+ \w+)*(?: \(\d+\))?$",  # Mocha, Bun
        r"--- FAIL: |FAIL(?:$|\s+\S)",  # Go
        r"FAILED \((?:failures|errors)=|test result: FAILED|FAILURES!$|Failed! +- Failed",
        rf"[#ℹ] fail {_N}$|\d+% tests passed, {_N} tests? failed",  # Node, CTest
        rf"\d+ (?:examples?|tests?|runs?|specs?),.* {_N} (?:failures?|errors?|failed)",  # RSpec, ExUnit
        rf"Tests run: \d+, .*(?:Failures|Errors): {_N}",  # JUnit
    ),
    "types": _lines(rf"Found {_N} errors? in ", r".{0,200}\berror TS\d+:", rf"{_N} errors?, \d+ warnings?"),
    "lint": _lines(
        rf"✖ \d+ problems? \({_N} errors?|{_N} issues?:$|\d+ files? inspected, {_N} offenses? detected$",
        rf"Found {_N} errors?(?:\.| \(\d+ fixed, {_N} remaining)|Found \d+ warnings? and {_N} errors?",
        rf"(?:\[warn\] Code style|Format) issues found|{_N} files? would be reformatted",
    ),
    "any": _lines(
        r"error: could not compile|Failed to compile|error during build",
        r"BUILD FAIL(?:ED|URE)|Build FAILED|\*\* \w+ FAILED",
        r"g?make(?:\[\d+\])?: \*\*\* |ERROR task failed|error: (?:script \S+ exited with code|Recipe \S+ failed)",
        r"npm (?:ERR!|error) (?:Lifecycle script|Missing script|Test failed|command failed|code )",
        r"\S+\.go:\d+:\d+: ",
        r"ELIFECYCLE\s+(?:Command|Test) failed|ERR_PNPM_|error Command failed with exit code",
        r"\S.{0,70}\.{5,}Failed$",  # pre-commit
    ),
}
_PASSED = {
    "test": _lines(
        rf"(?P<whole>Tests:? +(?:\d+ (?:skipped|todo), )*{_N} passed|{_N} passed(?:, \d+ [\w ]+)* in [\d.]+ ?s"
        rf"|{_N} (?:examples?|tests?|runs?|specs?),.* 0 failures|OK \({_N} tests?|100% tests passed)",
        rf"test result: ok\. {_N} passed|{_N} (?:passing|passed) \([\d.]+ ?m?s?\)$|Passed! +- Failed: +0",
        rf"[#ℹ] fail 0$|0 fail$|ok \| {_N} passed|All tests passed",
        r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)",
    ),
    "types": _lines(r"(?P<whole>Success: no issues found|0 errors, \d+ warnings?)"),
    "lint": _lines(
        r"(?P<whole>All checks passed!|0 issues\.$|All matched files use |Found \d+ warnings? and 0 errors"
        r"|\d+ files? inspected, no offenses|✔ No ESLint warnings or errors|\d+ files? already formatted)"
    ),
    "build": _lines(r"Build succeeded|\*\* BUILD SUCCEEDED|✓ built in |Finished .* target\(s\) in"),
    "any": _lines(r"BUILD SUCCESS"),
}
# Most lines are no summary, and this tells so at less cost.
_MAY_SUM_UP = lazy_pattern(r"pass|fail|err[o!_]|\bok\b|issue|succe|built in|finished|format|style|offens|\*\*|\.go:")
_PREFIX = lazy_pattern(r"^(?:\[[\w:.-]{1,40}\] (?!Code)|[@\w/.-]+[: ](?:test|lint|build|typecheck)[\w:-]*: )")
_NO_TESTS = lazy_pattern(r"no tests? (?:ran|to run|found|files)|^Ran 0 tests|^running 0 tests", re.I | re.M)
_UNITTEST = lazy_pattern(rf"^Ran {_N} tests? in [\d.]+s\s+OK\b.*", re.M)
_CAUSES = (
    _lines(
        r"\w\.\w+[:(]\d+[:,]\d+\)?:? +(?!warning|note)\S",
        r"^[\w.]+(?:Error|Exception): |^panic: |^CONFLICT|^! \[|^ERR_",
    ),
    _lines(r"(?i)^(?:npm )?(?:fatal|error|err!)\b(?!.*complete log)|\berror(?:\[\w+\])?:|not found|denied|no such"),
    _lines(r"(?i)\b(?:fail\w*|cannot|can't|could not|unable|invalid|unknown|refus\w+|missing|error|ignored)\b"),
)
_WRAPPING = _lines(
    r"(?:Error: )?Exit code -?\d+$|Command exited with", r"\[.{0,30}\bcut\b|Background command|hint: |at "
)
_LONGEST = 400  # characters of a line that are looked at


def lines_of(output: str) -> list[str]:
    return [text for line in output.splitlines() if (text := line[:_LONGEST].strip().strip("= "))]


def summaries_in(output: str) -> list[Summary]:
    found = [Summary("test", True, " ".join(each.split()), True) for each in _UNITTEST.findall(output)]
    for line in lines_of(output):
        if _MAY_SUM_UP.search(line.lower()):
            line = _PREFIX.sub("", line).strip()
            if family := next((family for family, pattern in _FAILED.items() if pattern.match(line)), None):
                found += [] if line.endswith("(ignored)") else [Summary(family, False, line, True)]
            else:
                matches = ((family, pattern.match(line)) for family, pattern in _PASSED.items())
                found += [Summary(family, True, line, match.lastgroup == "whole") for family, match in matches if match]
    return found


def ran_no_tests(output: str) -> bool:
    return bool(_NO_TESTS.search(output))


def failure_line(summaries: list[Summary], output: str) -> str:
    """The count of failed tests, else the first that failed, else the cause, else a tool's last word."""
    failed = [each for each in summaries if not each.passed]
    tests = [each.text for each in failed if each.family == "test"]
    counts = [text for text in tests if re.search(r"\d (?:fail|error)", text) and not text.startswith(("FAIL", "---"))]
    named = [text for text in tests if text.startswith(("--- FAIL", "FAIL ")) or "(failures" in text]
    others = [each.text for each in failed if each.family in ("types", "lint")]
    return (
        next(iter([*counts[-1:], *named, *others[:1]]), None) or _cause(output, 1) or (tests or [error_line(output)])[0]
    )


def error_line(output: str) -> str:
    last = next((line for line in reversed(lines_of(output)) if not _WRAPPING.match(line)), "")
    return _cause(output, len(_CAUSES)) or (last if re.search(r"\w", last) else "")


def _cause(output: str, patterns: int) -> str | None:
    lines = [line for line in lines_of(output) if not _WRAPPING.match(line) and not line.startswith((">", "$"))]
    return next((line for pattern in _CAUSES[:patterns] for line in lines if pattern.search(line)), None)
