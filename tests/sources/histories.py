"""Builds small histories in each host's format, and reads back what the store made of them."""

import json
from datetime import UTC, datetime, timedelta

from continuity.projections.tables.turns import NOT_ABANDONED, turns_where

START = datetime(2025, 3, 3, 9, tzinfo=UTC)
DIRECTORY = "/gone/tidepool"


def iso(seconds):
    return (START + timedelta(seconds=seconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds(seconds):
    return int((START.timestamp() + seconds) * 1000)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
    return path


def append(path, records):
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


def turns(memory, condition="TRUE"):
    return memory._store.ask(lambda scope: turns_where(scope.view, condition, "ORDER BY origin"))


def texts(memory, condition="TRUE"):
    return [turn.content for turn in turns(memory, condition)]


def followed(memory):
    return texts(memory, NOT_ABANDONED)


def said(memory):
    return [(turn.role, turn.kind, turn.content) for turn in turns(memory)]


def reasons(memory):
    return [(segment.family_key, segment.reason) for segment in memory.segments()]


def head(memory):
    return memory._store.log.tip().position


def events(memory, kind):
    return memory.log(type=kind, limit=1000)


class ClaudeSession:
    """Each record follows the one before unless told otherwise. The methods return its uuid."""

    def __init__(self, session_id="s1", start=0, directory=DIRECTORY, **shared):
        self.records = []
        self.clock = start
        self.shared = {
            "sessionId": session_id,
            "cwd": str(directory),
            "gitBranch": "main",
            "isSidechain": False,
        } | shared

    def add(self, kind, **fields):
        self.clock += 1
        uuid = f"{self.shared['sessionId']}{self.shared.get('agentId', '')}-{self.clock}"
        parent = self.records[-1]["uuid"] if self.records else None
        own = {"type": kind, "uuid": uuid, "parentUuid": parent, "timestamp": iso(self.clock)}
        self.records.append(self.shared | own | fields)
        return uuid

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, message_id=None, **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        message = {"id": message_id or f"msg-{self.clock}", "role": "assistant", "content": [block]}
        return self.add("assistant", message=message, **fields)

    def call(self, name, arguments, call_id="call", message_id=None):
        return self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, message_id)

    def result(self, content, call_id="call", is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
        return self.user([block], **fields)

    def chat(self, *lines):
        """The person and the agent in turn."""
        return [(self.assistant if number % 2 else self.user)(line) for number, line in enumerate(lines)]

    def clear(self):
        return self.user("<command-name>/clear</command-name>\n<command-message>clear</command-message>")

    def save(self, folder, name=None):
        return write(folder / (name or f"{self.shared['sessionId']}.jsonl"), self.records)


def codex_message(role, text):
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}


def codex_rollout(items, thread="t1", start=0, **meta):
    payload = {"id": thread, "timestamp": iso(start), "cwd": DIRECTORY} | meta
    lines = [{"timestamp": iso(start), "type": "session_meta", "payload": payload}]
    for number, item in enumerate(items, start + 1):
        kind, body = item if isinstance(item, tuple) else ("response_item", item)
        lines.append({"timestamp": iso(number), "type": kind, "payload": body})
    return lines


def pi_message(role, text, **fields):
    return {"type": "message", "message": {"role": role, "content": [{"type": "text", "text": text}]} | fields}


def pi_session(entries, session_id="p1", start=0, **header):
    lines = [{"type": "session", "version": 3, "id": session_id, "timestamp": iso(start), "cwd": DIRECTORY} | header]
    for number, entry in enumerate(entries, 1):
        parent = lines[-1]["id"] if number > 1 else None
        lines.append({"id": f"e{number}", "parentId": parent, "timestamp": iso(start + number)} | entry)
    return lines


def pi_chat(*lines):
    return [pi_message("assistant" if number % 2 else "user", line) for number, line in enumerate(lines)]


def codex_call(name, arguments, output, *items, call_id="c"):
    """A call, the items that complete while it is open, and its result."""
    kind, field = ("custom_tool_call", "input") if isinstance(arguments, str) else ("function_call", "arguments")
    given = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [
        {"type": kind, "name": name, "call_id": call_id, field: given},
        *(("event_msg", {"type": "item_completed", "item": item}) for item in items),
        {"type": f"{kind}_output", "call_id": call_id, "output": output},
    ]
