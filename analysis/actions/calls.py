"""Turns a tool call, or a host's notice, into actions: commands, polls, changed files and changes of the plan."""

import re
import shlex
from typing import Any

from continuity.analysis.actions import results
from continuity.analysis.actions.plans import approved_plan, plan_change
from continuity.analysis.actions.results import Fields
from continuity.analysis.actions.scripts import calls_in_script
from continuity.analysis.secrets import scrub_tool_input
from continuity.analysis.text.patterns import lazy_pattern

_SHELLS = {
    "bash",
    "shell",
    "shell_command",
    "exec",
    "exec_command",
    "local_shell",
    "powershell",
    "run_command",
    "run_shell_command",
}
_POLLS = {"write_stdin", "BashOutput", "TaskOutput"}
_STOPS = {"KillShell", "KillBash", "TaskStop"}
_JOB_FIELDS = ("session_id", "bash_id", "shell_id", "task_id")
_EDITORS = lazy_pattern(r"edit|write|patch|create_file|str_replace|^replace$", re.IGNORECASE)
_PATCHED_FILE = lazy_pattern(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_LEADING_CD = lazy_pattern(r"^cd (\S+) *(?:&&|;) *")
_SCRIPT_STATE = lazy_pattern(r"Script (completed|failed|terminated|running)(?: with cell ID (\S+))?")
_SCRIPT_ERROR = "Script error:"
_PLAN_NOTICE = lazy_pattern(r"(?:please )?implement (?:this|the following) plan:", re.IGNORECASE)
_JOB_NOTICE = lazy_pattern(r"<(?:task|bash)-notification>")
_UNNAMED_JOB_NOTICE = lazy_pattern(r"\[\w+ exec completion\]")

ONLY_JOB = "?"  # a job that a notice does not name, and that is known only if no other is running


def actions_of(
    name: str, arguments: Any, output: str | None, *, error: bool = False, rejected: bool = False
) -> list[Fields]:
    """What a call did. `output` is None while no result has been seen."""
    if (calls := calls_in_script(name, arguments)) is not None:
        return _script_actions(calls, output, rejected=rejected)
    if name == "wait" and isinstance(arguments, dict) and "cell_id" in arguments:
        return _wait_actions(f"cell {arguments['cell_id']}", output or "")
    if name == "process" and isinstance(arguments, dict) and (job := arguments.get("sessionId")):
        ending = (
            {} if arguments.get("action") == "kill" and output and not error else results.process_report(output or "")
        )
        return [] if ending is None else [{**ending, "job": str(job)}]
    if rejected or results.is_refusal(output or ""):
        return _refused(name, arguments)
    if output is None:
        return _actions(name, arguments, {"failed": True} if error else {})
    if error and name.lower() in _SHELLS and results.was_denied(output):
        return _refused(name, arguments)
    if results.was_aborted(output):
        return _aborted(name, arguments)
    if name in _POLLS and (report := results.job_report(output) if output.startswith("<") else None) is not None:
        return _actions(name, arguments, report)
    result = results.command_result(output, error=error)
    if name in _POLLS and "exit_status" not in result and "running" not in result:
        return []  # the poll itself went wrong, which says nothing of its command
    return _actions(name, arguments, result)


def actions_in_notice(text: str) -> list[Fields]:
    """A host tells in a notice that a background job has ended, or that a plan is to be carried out."""
    if heading := _PLAN_NOTICE.match(text):
        return [approved_plan(text[heading.end() :])]
    if _UNNAMED_JOB_NOTICE.match(text):
        return [{"output": "", "job": ONLY_JOB}]
    return [
        {**report, "job": job}
        for part in _JOB_NOTICE.split(text)[1:]
        if (job := results.element(part, "task-id") or results.element(part, "shell-id"))
        and (report := results.job_report(part)) is not None
    ]


def command_in(arguments: Any) -> str | None:
    """The command line in a call's arguments, without a `bash -c` around it or a `cd` before it."""
    command = _whole_command(arguments)
    return command and _LEADING_CD.sub("", command)


def folders_in(name: str, arguments: Any) -> dict[str, list[str]]:
    """For each command of a call that runs elsewhere than in the session's directory, the folders that lead there."""
    calls = calls_in_script(name, arguments)
    folders = {}
    for _, each in [(name, arguments)] if calls is None else calls:
        if command := _whole_command(each):
            given = (
                [each.get(key) for key in ("workdir", "cwd", "working_directory", "dir_path")]
                if isinstance(each, dict)
                else []
            )
            entered = [cd[1].strip("\"'")] if (cd := _LEADING_CD.match(command)) else []
            folders[_LEADING_CD.sub("", command)] = [*(path for path in given if isinstance(path, str)), *entered]
    return folders


def interrupts(name: str, arguments: Any) -> bool:
    """Whether the call types Ctrl-C into a running command."""
    return name in _POLLS and isinstance(arguments, dict) and arguments.get("chars") in ("\x03", "\\u0003")


def _whole_command(arguments: Any) -> str | None:
    command = arguments.get("command", arguments.get("cmd")) if isinstance(arguments, dict) else arguments
    if isinstance(command, list):
        words = [str(word) for word in command]
        is_wrapped = (
            len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") and all(w[:1] == "-" for w in words[1:-1])
        )
        # Some secrets can be told only while the words are apart.
        command = words[-1] if is_wrapped else shlex.join(scrub_tool_input(words))
    return command.strip() if isinstance(command, str) else None


def _actions(name: str, arguments: Any, result: Fields) -> list[Fields]:
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    if name in _POLLS or name in _STOPS:
        job = next((str(fields[key]) for key in _JOB_FIELDS if fields.get(key) is not None), None)
        news = {} if name in _STOPS else result or {"running": True}
        return [{**news, "job": job}] if job else []
    action: Fields = {}
    if command := _shell_command(name, arguments):
        action = {"command": command, **result}
        asks_for_background = (fields.get("run_in_background") or fields.get("background")) is True
        if asks_for_background and not result.get("failed") and not result.get("running"):
            number = re.search(r"\bID: (\w+)", result.get("output", ""))
            action = {"command": command, "running": True, "job": number and number[1]}
    if not result.get("failed"):
        action |= plan_change(name, arguments, result.get("output"))
        if files := _changed_files(name, fields, command):
            action["files"] = files
    return [action] if action else []


def _shell_command(name: str, arguments: Any) -> str | None:
    return command_in(arguments) if name.lower() in _SHELLS else None


def _changed_files(name: str, fields: dict[str, Any], command: str | None) -> list[str]:
    if not _EDITORS.search(name):
        return _PATCHED_FILE.findall(command or "")
    paths = [fields.get(key) for key in ("file_path", "path", "notebook_path", "filePath")]
    patches = [
        text for text in (fields.get("input"), fields.get("patch"), fields.get("patchText")) if isinstance(text, str)
    ]
    return [path for path in paths if isinstance(path, str)] + _PATCHED_FILE.findall("\n".join(patches))


def _refused(name: str, arguments: Any) -> list[Fields]:
    return [{"command": _shell_command(name, arguments), "rejected": True}]


def _aborted(name: str, arguments: Any) -> list[Fields]:
    """A call that asked for permission was refused. Any other may or may not have run, so nothing is claimed."""
    asked = isinstance(arguments, dict) and (
        arguments.get("sandbox_permissions") == "require_escalated" or arguments.get("with_escalated_permissions")
    )
    return _refused(name, arguments) if asked else []


def _script_actions(calls: list[tuple[str, Any]], output: str | None, *, rejected: bool) -> list[Fields]:
    """A script completes even if its commands fail, so a command's outcome is known only where it was printed."""
    if output is not None and results.was_aborted(output):
        return [action for call in calls for action in _aborted(*call)]
    state, cell, body = _script_result(output or "")
    rejected = rejected or _tells_of_refusal(body)
    printed = results.printed_results(body)
    commands = [place for place, (name, _) in enumerate(calls) if name.lower() in _SHELLS or name in _POLLS]
    stopped_early = rejected or state != "completed"
    in_step = len(printed) == len(commands) or (stopped_early and len(printed) < len(commands))
    paired = dict(zip(commands, printed, strict=False)) if in_step else {}
    actions = []
    for place, (name, arguments) in enumerate(calls):
        if place in paired:
            actions += _actions(name, arguments, paired[place])
        elif place < max(paired, default=0):
            actions += _actions(name, arguments, {})
        elif rejected:
            actions += _refused(name, arguments)
        elif cell and name.lower() in _SHELLS:
            actions += _actions(name, arguments, {"running": True, "job": f"cell {cell}"})
        elif state not in ("failed", "terminated"):
            is_all_its_own = state == "completed" and len(calls) == 1 and name not in _POLLS
            actions += _actions(name, arguments, {"output": body} if is_all_its_own else {})
    return actions


def _wait_actions(job: str, output: str) -> list[Fields]:
    """A poll of a script that was still running when its call returned."""
    state, _, body = _script_result(output)
    if _tells_of_refusal(body):
        return [{"job": job, "rejected": True}]
    if state in (None, "running"):
        return []
    printed = results.printed_results(body)
    result = printed[0] if len(printed) == 1 else {"output": body} if state == "completed" else {}
    return [{**result, "job": job}]


def _script_result(output: str) -> tuple[str | None, str | None, str]:
    """The script's state, its id if it is still running, and what it printed."""
    state = _SCRIPT_STATE.match(output)
    return (state[1], state[2], output.partition("Output:")[2].strip()) if state else (None, None, output)


def _tells_of_refusal(printed: str) -> bool:
    """As the error that ended the script, or as one that it caught and printed."""
    return results.is_refusal(printed.rpartition(_SCRIPT_ERROR)[2].strip().removeprefix("Error: "))
