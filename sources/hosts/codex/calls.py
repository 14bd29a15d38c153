"""Works out how each of Codex's tool calls went, from its result and from the items that tell what a script ran."""

from typing import NamedTuple

from continuity.analysis.actions.calls import actions_of, command_in
from continuity.analysis.actions.results import Fields, command_result, exited, is_refusal
from continuity.analysis.actions.scripts import calls_in_script
from continuity.sources.parsing.blocks import content_text
from continuity.sources.parsing.json_lines import Record, parsed_if_json
from continuity.sources.parsing.own_output import LEFT_OUT, is_own_call, is_own_tool
from continuity.sources.parsing.turn_builder import Origin
from continuity.sources.reader import fields_of, text_of

# An item's type in the paginated form, and the event that stands for it in the older one.
_COMMANDS = ("CommandExecution", "exec_command_end")
_PATCHES = ("FileChange", "patch_apply_end")
_MCP_CALLS = ("McpToolCall", "mcp_tool_call_end")
_FAILURES = (
    "failed in sandbox", "apply_patch verification failed", "execution error", "failed to parse", "error:",
    "exec_command failed", "Script failed", "command timed out", "unsupported call",
)  # fmt: skip


class Call(NamedTuple):
    name: str
    arguments: object
    origin: Origin

    @property
    def runs_script(self) -> bool:
        return self.name in ("exec", "wait")

    @property
    def commands(self) -> list[str | None]:
        return [command_in(argument) for _, argument in calls_in_script(self.name, self.arguments) or ()]


class Outcome(NamedTuple):
    output: str
    error: bool
    rejected: bool
    actions: list[Fields]


class OpenCalls:
    """The calls that await a result. An item does not name its script, so it is held for the next result."""

    def __init__(self) -> None:
        self.by_id: dict[str, Call] = {}
        self.held: list[Fields] = []
        self._declined: set[str] = set()
        self._used_own_tool = False

    def see(self, item: Record) -> None:
        kind, item_id = item.get("type"), str(item.get("id") or item.get("call_id"))
        if kind not in (*_COMMANDS, *_PATCHES, *_MCP_CALLS) or item.get("source") == "user_shell":
            return
        in_script = any(call.runs_script for call in self.by_id.values())
        if item_id in self.by_id and not self.by_id[item_id].runs_script:  # its own result will tell the rest
            if item.get("status") == "declined":
                self._declined.add(item_id)
        elif kind in _MCP_CALLS:
            server = fields_of(item.get("invocation", item)).get("server")
            self._used_own_tool |= in_script and is_own_tool(str(server))
        elif in_script or "exec-" in item_id:  # a script's command can outlast the script
            self.held.append(_action(item, item_id))
        elif kind in _COMMANDS and item.get("process_id"):  # the end of a direct call's command, told like a poll
            self.held.append(_action(item, item_id) | {"command": None})

    def close(self, call_id: str, result: object) -> Outcome:
        call = self.by_id.pop(call_id)
        output, error, status = _unwrapped(result)
        rejected = call_id in self._declined or is_refusal(output)
        self._declined.discard(call_id)
        actions = actions_of(call.name, call.arguments, output, error=error, rejected=rejected)
        if not (rejected or call.runs_script):
            actions = [_by_status(action | status) if action.get("command") else action for action in actions]
        items = self._take_items(call)
        if call.runs_script:
            actions = _joined(actions, items)
            error = error or any(action.get("failed") for action in actions)
            if self._used_own_tool or ("<continuity-record" in output and "structuredContent" in output):
                output, self._used_own_tool = LEFT_OUT, False
                actions = [_without_unsorted_output(action) for action in actions]
        rejected = rejected or (bool(actions) and all(action.get("rejected") for action in actions))
        if not call.runs_script:
            ended = {action["job"] for action in actions if "job" in action and not action.get("running")}
            actions += [item for item in items if item.get("job") not in ended]
        return Outcome(output, error and not rejected, rejected, actions)

    def _take_items(self, call: Call) -> list[Fields]:
        """All that are held, except the commands of another script that runs beside this one."""
        if is_own_call(call.name, call.arguments):  # which is not stored
            return []
        theirs = {command for other in self.by_id.values() for command in other.commands if command}
        theirs.difference_update(call.commands)
        items = [item for item in self.held if item.get("command") not in theirs]
        self.held = [item for item in self.held if item.get("command") in theirs]
        return items


def _unwrapped(result: object) -> tuple[str, bool, Fields]:
    """A result's text, whether the call failed, and the exit status that an early version puts beside the text."""
    wrapped = fields_of(parsed_if_json(result))
    if isinstance(wrapped.get("output"), str) and "metadata" in wrapped:
        status = exited(fields_of(wrapped["metadata"]).get("exit_code"))
        return wrapped["output"], bool(status.get("failed")), status
    if isinstance(result, dict):
        return content_text(result.get("content")), result.get("success") is False, {}
    text = content_text(result)
    return text, bool(command_result(text, error=text.startswith(_FAILURES)).get("failed")), {}


def _action(item: Record, item_id: str) -> Fields:
    status = item.get("status")
    if item["type"] in _PATCHES:
        if status == "declined":
            return {"files": [], "rejected": True}
        if status == "failed" or item.get("success") is False:
            return {"files": [], "failed": True}
        changes = fields_of(item.get("changes"))
        moved_to = [text_of(fields_of(change).get("move_path")) for change in changes.values()]
        return {"files": [*changes, *filter(None, moved_to)]}
    action = {"command": command_in(item), "job": str(item.get("process_id") or item_id)}
    output = text_of(item.get("aggregated_output")) or "\n".join(
        filter(None, map(text_of, (item.get("stdout"), item.get("stderr"))))
    )
    ending = exited(item.get("exit_code"))
    never_started = status == "failed" and not (ending or output or item.get("process_id"))
    if status == "declined" or never_started:
        return action | {"rejected": True}
    return _by_status(action | {"output": output, "failed": status == "failed", **ending})


def _by_status(action: Fields) -> Fields:
    """Codex gives the exit status of every command that ends, so one that has none has not passed."""
    is_unproven = action.get("failed") is False and "exit_status" not in action
    return {name: value for name, value in action.items() if name != "failed"} if is_unproven else action


def _joined(from_script: list[Fields], items: list[Fields]) -> list[Fields]:
    """Items say what ran, and a script only what might. No item tells of a poll, a plan or a command's start."""
    commands = {item["command"] for item in items if item.get("command")}
    has_patches = any("files" in item for item in items)

    def is_told_by_items(action: Fields) -> bool:
        if action.get("rejected"):
            return action.get("command") in commands
        if "command" in action:
            return bool(commands) and not action.get("running")
        return has_patches and "files" in action

    return [*(action for action in from_script if not is_told_by_items(action)), *items]


def _without_unsorted_output(action: Fields) -> Fields:
    """With no outcome beside it, an action's output is all that the script printed."""
    return action if "failed" in action else {name: value for name, value in action.items() if name != "output"}
