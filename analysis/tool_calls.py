"""What a command's text and output say of checks and commits, and the text that stands for a turn's calls."""

import re
from collections.abc import Iterable

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.nested_values import texts_in

_CALL_CHARACTERS = 200
_MOST_CALLS = 20

_CHECK = re.compile(
    r"(?:^|[;&|(\n] *)(?:\w+=\S+ |(?:uv|poetry|pipenv) run |npx |bunx |pnpm (?:exec )?|python3? -m |timeout \d+ )*"
    r"(?:\S*/)?(pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|tsc|mypy|pyright|ruff check|eslint"
    r"|(?:npm|pnpm|yarn|bun|cargo|go|make|just|mvn|gradlew?|dotnet|swift|mix)(?: run| --?\S+)* "
    r"(?:test|check|lint|build|typecheck|vet|clippy|verify))\b"
)
# A pipe into `tail` hides the exit status, so the output has a say too.
_FAILURE = re.compile(
    r"\b[1-9]\d* (?:failed|failing|errors?)\b|^FAIL(?:ED)?\b|\berror(?: TS\d+|\[\w+\])?:|npm (?:ERR!|error)", re.M
)
_SUCCESS = re.compile(r"\b\d+ pass(?:ed|ing)\b|All checks passed|\b0 errors\b|^Success\b", re.M)
_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)


def describe_calls(calls: Iterable[tuple[str, object]]) -> str:
    """Return a line for each distinct call: the tool's name and the start of its arguments. Results are left out."""
    lines = (one_line(" ".join((name, *texts_in(arguments)))[:_CALL_CHARACTERS]) for name, arguments in calls)
    return "\n".join(list(dict.fromkeys(lines))[:_MOST_CALLS])


def checker_in(command: str) -> str | None:
    """The test runner, type checker, linter or build that the command runs."""
    match = _CHECK.search(command[:500])
    return f"{match[1].split()[0]} {match[1].split()[-1]}" if match else None


def check_failed(output: str) -> bool:
    return bool(_FAILURE.search(output))


def telling_line(output: str, *, failed: bool) -> str:
    """The line of a command's output that says most about how it went."""
    lines = [text for line in output.splitlines() if (text := line.strip("= \t"))]
    pattern = _FAILURE if failed else _SUCCESS
    return next(filter(pattern.search, lines), lines[-1] if failed and lines else "")


def commit_made(command: str, output: str) -> tuple[str, str] | None:
    """The short hash and the subject."""
    match = _COMMIT.search(output) if "commit" in command else None
    return (match[1][:7], match[2].strip()) if match else None
