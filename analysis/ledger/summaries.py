"""The lines in which test runners, linters and compilers sum up, and the line that tells most of an error."""

import re
from typing import NamedTuple


class Summary(NamedTuple):
    family: str  # as in `kinds.Purpose`
    passed: bool
    text: str
    is_whole: bool  # it counts failures too, so it holds even if a filter hid other lines


def _lines(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_N = r"[1-9]\d*"
_FAILED = {
    "test": _lines(
        rf"(?:Tests?|Test (?:Files|Suites)):? +(?:\d+ \w+(?:,| \|) )*{_N} failed",  # Jest, Vitest
        rf"(?:\d+ \w+, )*{_N} (?:failed|errors?)\b(?:, \d+ \w+)* in [\d.]+ ?s",  # pytest
        rf"(?:\d+ \w+(?:,| \|) )*{_N} (?:failed|failing|fail)(?:(?:,| \|) \d+ \w+)*$",
        r"FAILED \((?:failures|errors)=", r"test result: FAILED", r"FAILURES!$", r"Failed! +- Failed",
        r"--- FAIL: ", r"FAIL(?:$|\s+\S)", rf"[#ℹ] fail {_N}$", rf"\d+% tests passed, {_N} tests? failed",
        rf"\d+ (?:examples?|tests?|runs?|specs?),.* {_N} (?:failures?|errors?|failed)",
        rf"Tests run: \d+, .*(?:Failures|Errors): {_N}", rf"Errors +{_N} errors?$",
    ),
    "types": _lines(rf"Found {_N} errors? in ", r".{0,200}\berror TS\d+:", rf"{_N} errors?, \d+ warnings?"),
    "lint": _lines(
        rf"✖ \d+ problems? \({_N} errors?", rf"Found {_N} errors?(?:\.| \(\d+ fixed, {_N} remaining)", rf"{_N} issues?:$",
        rf"Found \d+ warnings? and {_N} errors?", r"(?:\[warn\] Code style|Format) issues found",
        rf"{_N} files? would be reformatted", rf"\d+ files? inspected, {_N} offenses?",
    ),
    "any": _lines(
        r"error: could not compile", r"BUILD FAIL(?:ED|URE)", r"Build FAILED", r"\*\* \w+ FAILED", r"Failed to compile",
        r"error during build", r"g?make(?:\[\d+\])?: \*\*\* ", r"ELIFECYCLE\s+(?:Command|Test) failed", r"ERROR task failed",
        r"npm (?:ERR!|error) (?:Lifecycle script|Missing script|Test failed|code )", r"error Command failed with exit code",
        r"error: (?:script \S+ exited with code|Recipe \S+ failed)", r"ERR_PNPM_", r"\S.{0,70}\.{5,}Failed$",
    ),
}  # fmt: skip
_PASSED = {
    "test": _lines(
        rf"(?P<whole>Tests:? +(?:\d+ (?:skipped|todo), )*{_N} passed|{_N} passed(?:, \d+ [\w ]+)* in [\d.]+ ?s"
        rf"|{_N} (?:examples?|tests?|runs?|specs?),.* 0 failures|OK \({_N} tests?|100% tests passed|Passed! +- Failed: +0)",
        rf"test result: ok\. {_N} passed", rf"{_N} (?:passing|passed) \([\d.]+ ?m?s?\)$", r"[#ℹ] fail 0$", r"0 fail$",
        r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)", rf"ok \| {_N} passed", r"All tests passed",
    ),
    "types": _lines(r"(?P<whole>Success: no issues found|0 errors, \d+ warnings?)"),
    "lint": _lines(
        r"(?P<whole>All checks passed!|0 issues\.$|All matched files use |Found \d+ warnings? and 0 errors"
        r"|\d+ files? inspected, no offenses|✔ No ESLint warnings or errors|\d+ files? already formatted)"
    ),
    "build": _lines(r"BUILD SUCCESS", r"Build succeeded", r"\*\* BUILD SUCCEEDED", r"✓ built in ", r"Finished .* target\(s\) in"),
}  # fmt: skip
# Most lines are no summary, and this tells so at less cost.
_MAY_SUM_UP = re.compile(
    r"pass|fail|error|err[!_]|\bok\b|issue|success|succeeded|built in|finished|format|style|offens|\*\*\*"
)
_PREFIX = re.compile(r"^(?:\[[\w:.-]{1,40}\] (?!Code)|[@\w/.-]+[: ](?:test|lint|build|typecheck)[\w:-]*: )")
_NO_TESTS = re.compile(r"no tests? (?:ran|to run|found|files)|^Ran 0 tests|^running 0 tests", re.I | re.M)
_UNITTEST = re.compile(rf"^Ran {_N} tests? in [\d.]+s\s+OK\b.*", re.M)
_CAUSES = (
    re.compile(r"\S+\.\w+[:(]\d+[:,]\d+\)?:? +(?!warning|note)\S|^(?:\w+\.)*\w+(?:Error|Exception): |^panic: |^CONFLICT|^! \["),
    re.compile(r"(?i)^(?:npm )?(?:fatal|error|err!)\b(?!.*complete log)|\berror(?:\[\w+\])?:|not found|denied|no such file"),
    re.compile(r"(?i)\b(?:fail\w*|cannot|can't|could not|unable|invalid|unknown|refus\w+|missing|error)\b"),
)  # fmt: skip
_WRAPPING = re.compile(r"(?:Error: )?Exit code -?\d+$|Command exited with code|\[.{0,30}\bcut\b|Background command")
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
