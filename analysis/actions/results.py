"""Reads how a command went from the text that a host puts around its output."""

import re
from contextlib import suppress
from typing import Any

import orjson

from continuity.analysis.text.patterns import lazy_pattern

# The fields of `Action` in `events/types.py`, which this folder may not import. What was not seen is left out.
Fields = dict[str, Any]

_HEADER = lazy_pattern(r"(?:Command|Chunk ID|Exit code|Wall time): ")
_EXITED = lazy_pattern(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = lazy_pattern(r"^Process running with session ID (\w+)$", re.MULTILINE)
_FAILED = lazy_pattern(r"(?:(?:Error: )?Exit code|failed in sandbox.{0,200}?exit code:) (-?\d{1,10})\b")
_BACKGROUND = lazy_pattern(
    r"Command (?:running in|is running in|moved to|was|did not).{0,100}?background.{0,40}?\bP?ID: (\w+)"
)
_STILL_RUNNING = lazy_pattern(r"^Command still running \(session ([\w-]+), pid ", re.MULTILINE)
_PROCESS_ENDED = lazy_pattern(
    r"\n\nProcess (?:exited with (?:code (-?\d{1,10})|.{0,40})|stopped by request .{0,40})\.$", re.MULTILINE
)
_STATUS = lazy_pattern(r"<status>(\w+)</status>")
_STATUS_CODE = lazy_pattern(r"(?:<exit_code>|exit code )(-?\d{1,10})\b")
_REFUSAL = lazy_pattern(
    r"(?:(?:exec command|patch) )?rejected by (?:user|configuration)|(?:exec command|patch|`.{0,4000}?`) rejected: "
    r"|(?:exec_command|shell) failed\b.{0,4000}?\bRejected\(|(?:Command|Tool call) blocked by PreToolUse hook"
    r"|This action was rejected due to|approval request failed|approval policy is .{0,200}?; reject command",
    re.DOTALL,
)
_TIMED_OUT = lazy_pattern(
    r"^(?:Error: |error: )?command (?:timed out|was automatically cancelled)\b", re.MULTILINE | re.IGNORECASE
)
_INTERRUPTED = lazy_pattern(
    r"^(?:\[Request interrupted by user|Command (?:was )?aborted|Interrupted by user|Command was cancelled by user"
    r"|\[Operation Cancelled\]|Tool execution aborted)",
    re.MULTILINE,
)
_SIGNALLED = (-1, 129, 130, 137, 143)
_TRAILING_STATUS = lazy_pattern(r"Command exited with code (\d{1,3})\s*$")
_DENIAL = lazy_pattern(
    r"(?:Error: )?(?:Permission (?:to use|for this) \w+.{0,4000}?(?:has been|was) denied|\w+ requested permissions"
    r"|This (?:Bash )?command (?:requires|contains)|(?:Hook )?PreToolUse\b|<tool_use_error>|The user doesn't want"
    r"|failed to parse function arguments|exec_command failed)",
    re.DOTALL,
)
_ABORTED = lazy_pattern(r"(?:Wall time: [\d.]+ seconds\n)?aborted(?: by user|$)|\[Request interrupted by user")


def exited(status: object) -> Fields:
    return {"exit_status": status, "failed": status != 0} if type(status) is int else {}


def with_exit_status(status: int, output: str) -> str:
    """For a host that tells the status apart. `command_result` reads it back."""
    return f"Exit code: {status}\nOutput:\n{output}"


def command_result(output: str, *, error: bool = False) -> Fields:
    header, found, body = output.partition("\nOutput:")
    if found and _HEADER.match(header):
        if running := _RUNNING.search(header):
            return {"output": body.strip(), "running": True, "job": running[1]}
        if status := _EXITED.search(header):
            return {"output": body.strip(), **exited(int(status[1]))}
    if not error and (background := _BACKGROUND.match(output)):
        return {"running": True, "job": background[1]}
    if not error and (running := _STILL_RUNNING.search(output[:1000])):
        return {"running": True, "job": running[1]}
    status = _FAILED.match(output) if error else None
    return {"output": output, "failed": error, **exited(status and int(status[1]))}


def job_report(text: str) -> Fields | None:
    """The state of a background job, from a report in tags. A job that was killed has neither passed nor failed."""
    status = _STATUS.search(text)
    if status is None or status[1] in ("running", "pending"):
        return status and {"running": True}
    if status[1] not in ("completed", "failed"):
        return {}
    code = _STATUS_CODE.search(text, status.end())
    output = "\n".join(filter(None, (element(text, tag) for tag in ("stdout", "stderr", "output", "summary"))))
    return {"output": output, "failed": status[1] == "failed", **exited(code and int(code[1]))}


def process_report(output: str) -> Fields | None:
    """How a background job ended, from a poll that says so in its last lines."""
    if not (ending := _PROCESS_ENDED.search(output)):
        return None
    return {"output": output[: ending.start()], **exited(int(ending[1]))} if ending[1] else {}


def printed_results(output: str) -> list[Fields]:
    """The results of commands that a script printed whole, each as a line of JSON."""
    results = []
    for line in output.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                printed = orjson.loads(line)
                if isinstance(text := printed.get("output"), str):
                    if ending := exited(printed.get("exit_code")):
                        results.append({"output": text, **ending})
                    elif job := printed.get("session_id"):
                        results.append({"output": text, "running": True, "job": str(job)})
    return results


def is_refusal(output: str) -> bool:
    return bool(_REFUSAL.match(output))


def how_stopped(result: Fields) -> str | None:
    """A command that was cut short ends with an error, but has not failed."""
    output, status = result.get("output") or "", result.get("exit_status")
    if not result.get("failed"):
        return "timed out" if status is None and _TIMED_OUT.match(output) else None
    if status == 124 or _TIMED_OUT.search(output):
        return "timed out"
    trailing = _TRAILING_STATUS.search(output[-60:])
    is_signalled = (int(trailing[1]) if trailing else status) in _SIGNALLED
    return "was stopped" if is_signalled or _INTERRUPTED.search(output) else None


def was_denied(error: str) -> bool:
    """Whether the error is the host's, which kept a command from running, and not the command's own."""
    return bool(_DENIAL.match(error))


def was_aborted(output: str) -> bool:
    """The person pressed Escape, either while the call ran or when asked to allow it."""
    return bool(_ABORTED.match(output))


def element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
