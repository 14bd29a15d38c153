"""What a tool call did, read from the shapes of argument that the hosts use, and the text that stands for it."""

import re
import shlex
from collections.abc import Iterable
from typing import Any, NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.nested_values import texts_in

_CALL_CHARACTERS = 200
_MOST_CALLS = 20

_SHELLS = {"bash", "shell", "shell_command", "exec", "exec_command", "local_shell", "powershell", "run_command"}
_EDITORS = re.compile(r"edit|write|patch|create_file|str_replace", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_LEADING_CD = re.compile(r"^cd \S+ *(?:&&|;) *")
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
_STATUSES = {"completed": "done", "complete": "done", "in_progress": "in progress"}


class PlanItem(NamedTuple):
    text: str
    status: str  # "done", "in progress" or "pending"


def describe_calls(calls: Iterable[tuple[str, object]]) -> str:
    """Return a line for each distinct call: the tool's name and the start of its arguments. Results are left out."""
    lines = (one_line(" ".join((name, *texts_in(arguments)))[:_CALL_CHARACTERS]) for name, arguments in calls)
    return "\n".join(list(dict.fromkeys(lines))[:_MOST_CALLS])


def shell_command(name: str, arguments: Any) -> str | None:
    return command_in(arguments) if name.lower() in _SHELLS else None


def command_in(arguments: Any) -> str | None:
    """The command line in a call's arguments, without a `bash -c` around it or a `cd` before it."""
    command = arguments.get("command", arguments.get("cmd")) if isinstance(arguments, dict) else arguments
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = words[2] if words[1:2] in (["-c"], ["-lc"]) and len(words) == 3 else shlex.join(words)
    return _LEADING_CD.sub("", command.strip()) if isinstance(command, str) else None


def changed_files(name: str, arguments: Any) -> list[str]:
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    if not _EDITORS.search(name):
        return _PATCHED_FILE.findall(shell_command(name, arguments) or "")
    paths = [fields.get(key) for key in ("file_path", "path", "notebook_path", "filePath")]
    patches = [text for text in (fields.get("input"), fields.get("patch")) if isinstance(text, str)]
    return [path for path in paths if isinstance(path, str)] + _PATCHED_FILE.findall("\n".join(patches))


def updated_plan(plan: dict[str, PlanItem], name: str, arguments: Any, output: str) -> dict[str, PlanItem] | None:
    """The plan after this call, by item id, or None if the call is not about the plan."""
    if not isinstance(arguments, dict):
        return None
    if isinstance(items := arguments.get("todos", arguments.get("plan")), list):
        return {
            str(index): PlanItem(one_line(str(text)), _status(item))
            for index, item in enumerate(items)
            if isinstance(item, dict) and (text := item.get("content") or item.get("step"))
        }
    if name == "TaskCreate" and (subject := arguments.get("subject")):
        number = re.search(r"#(\d+)", output)
        return plan | {number[1] if number else str(len(plan) + 1): PlanItem(one_line(str(subject)), "pending")}
    if name == "TaskUpdate" and (key := str(arguments.get("taskId"))) in plan and "status" in arguments:
        if arguments["status"] == "deleted":
            return {other: item for other, item in plan.items() if other != key}
        return plan | {key: plan[key]._replace(status=_status(arguments))}
    return None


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


def runs_in_background(arguments: Any) -> bool:
    return isinstance(arguments, dict) and (arguments.get("run_in_background") or arguments.get("background")) is True


def background_job(output: str) -> str | None:
    match = re.search(r"\bID: (\w+)", output)
    return match[1] if match else None


def stopped_job(name: str, arguments: Any) -> str | None:
    if name in ("KillShell", "KillBash", "TaskStop") and isinstance(arguments, dict):
        return str(arguments.get("shell_id") or arguments.get("task_id"))
    return None


def _status(item: dict[str, Any]) -> str:
    status = str(item.get("status"))
    return _STATUSES.get(status, "done" if status == "done" else "pending")
