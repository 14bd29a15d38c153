"""The messages of an OpenCode session, each with its parts."""

from collections.abc import Iterator
from typing import Any

from continuity.analysis.actions.calls import actions_of, command_in
from continuity.analysis.actions.results import with_exit_status
from continuity.commands.identity import Session
from continuity.events.types import FAILED_REPLY
from continuity.sources.hosts.opencode.profile import HOST
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import unknown
from continuity.sources.parsing.turn_builder import INTERRUPTED, Origin, TurnBuilder, described
from continuity.sources.reader import Source, fields_of, text_of, time_of

_PARTS = ("text", "tool", "file", "subtask", "compaction")
_BOOKKEEPING = ("reasoning", "step-start", "step-finish", "patch", "snapshot", "retry", "agent")
_OWN_COMMAND_FOLLOWS = "The following tool was executed by the user"
_REFUSED = ("The user rejected permission", "The user has specified a rule which prevents")
_FEEDBACK = "with the following feedback: "


class Messages(TurnBuilder):
    def __init__(self, source: Source, state: Any, session: Session, row: Record) -> None:
        super().__init__(state)
        self.session, self._source, self._row = session, source, row
        self.agent = row["id"] if row["parent_id"] else None
        self._own_command_follows = False

    def feed(self, message: Record) -> None:
        self.enter()
        origin, parts = self._origin(message), message["parts"]
        is_own_command, self._own_command_follows = self._own_command_follows, False
        if message["role"] == "user":
            self._prompt(parts, origin)
        elif message["role"] != "assistant":
            raise unknown("role", message["role"])
        elif is_own_command:
            self.forbid_resuming_here()
            if command := next(
                filter(None, (command_in(fields_of(part.get("state")).get("input")) for part in parts)), ""
            ):
                self.say(origin, "user", f"! {command}", "command")
        elif message.get("summary") is not True:
            self._reply(message, origin)
        elif message.get("finish") and not (message.get("error") or self.agent):
            self.compacted(origin, "\n\n".join(part["text"] for part in parts if part.get("type") == "text"))
        if other := next((part for part in parts if part.get("type") not in _PARTS + _BOOKKEEPING), None):
            raise unknown("part", other.get("type"))

    def _origin(self, message: Record) -> Origin:
        """A fork has no link to its original. Its copies get new ids and keep their times, so time is the key."""
        at = time_of(message["time_created"])
        if self.agent:
            return Origin(f"{HOST}:{message['id']}", message["id"], at)
        key = f"{HOST}:{self.place_in_time(at)}"
        known = self._source.find(key)
        if known and known.session != self.session.id:
            if message["time_created"] < self._row["time_created"]:
                self.session = self.session.model_copy(update={"continues": known.session, "forked": True})
            else:  # another session spoke in the same millisecond
                key += f":{self.session.id}"
        return Origin(key, message["id"], at)

    def _prompt(self, parts: list[Record], origin: Origin) -> None:
        texts = [part for part in parts if part.get("type") == "text"]
        self._own_command_follows = any(
            part.get("synthetic") and part["text"] == _OWN_COMMAND_FOLLOWS for part in texts
        )
        typed = "\n\n".join(part["text"] for part in texts if not (part.get("synthetic") or part.get("ignored")))
        if command := next((part.get("command") for part in parts if part.get("type") == "subtask"), None):
            self.say(origin, "user", f"/{command}", "command")
        else:
            self.say(origin, "user", typed or "[file]" * any(part.get("type") == "file" for part in parts))

    def _reply(self, message: Record, origin: Origin) -> None:
        """Its pieces are taken in the order in which they came, so that a later read only adds to an earlier one."""
        self.reply(origin)
        remarks: list[tuple[Origin, str, Any, str | None]] = []
        for at, part, is_result in sorted(_pieces(message), key=lambda piece: piece[0]):
            if part["type"] == "text":
                self.write(part["text"])
            elif not is_result:
                self.call(part["callID"], part["tool"], part["state"].get("input"))
            elif tool := self.result(part["callID"], at=at or None, **_outcome(part)):
                said = enumerate(_remarks(part["state"], described(tool)))
                remarks += [(origin.part(f":{part['callID']}:{n}")._replace(at=at or None), *each) for n, each in said]
        for place, text, kind, about in remarks:
            self.say(place, "user", text, kind, about=about)
        error = fields_of(message.get("error"))
        if error.get("name") == "MessageAbortedError":
            self.say(origin.part(":stop"), "system", INTERRUPTED, "interruption")
        elif error:
            text = text_of(fields_of(error.get("data")).get("message")) or str(error.get("name"))
            self.say(origin.part(":stop"), "system", text, "notice", about=FAILED_REPLY)


def _pieces(message: Record) -> Iterator[tuple[int, Record, bool]]:
    """Each finished text, each call and each result, with its time. The flag marks a result."""
    is_over, latest = fields_of(message.get("time")).get("completed") or message.get("error"), 0
    for part in message["parts"]:
        state = fields_of(part.get("state"))
        times = fields_of(state.get("time") or part.get("time"))
        began, ended = time_of(times.get("start")), time_of(times.get("end"))
        latest = began or latest
        if part.get("type") == "text" and (ended or is_over) and not part.get("synthetic"):
            yield ended or latest, part, False
        elif part.get("type") == "tool" and state.get("status") != "pending":
            yield latest, part, False
            if state.get("status") in ("completed", "error"):
                yield max(ended or 0, latest), part, True


def _outcome(part: Record) -> dict[str, Any]:
    """As arguments for `TurnBuilder.result`. A command that fails still has the status `completed`."""
    state = part["state"]
    if state["status"] == "error":
        text = str(state.get("error")).removeprefix("Error: ")
        return {"output": text, "rejected" if text.startswith(_REFUSED) else "error": True}
    text, status = str(state.get("output") or ""), fields_of(state.get("metadata")).get("exit")
    if part["tool"] != "bash":
        return {"output": text}
    if type(status) is not int:  # it was cut short, so its outcome is unknown
        return {"output": text, "actions": actions_of("bash", state.get("input"), None)}
    return {"output": with_exit_status(status, text), "error": status != 0}


def _remarks(state: Record, call: str) -> Iterator[tuple[str, str, str | None]]:
    """What the person said within a call: each as its text, its kind, and what it is about."""
    error = text_of(state.get("error")) or ""
    if error.removeprefix("Error: ").startswith(_REFUSED[0]) and (feedback := error.partition(_FEEDBACK)[2]):
        yield feedback, "rejection", call
    questions, answers = fields_of(state.get("input")).get("questions"), fields_of(state.get("metadata")).get("answers")
    if isinstance(questions, list) and isinstance(answers, list):
        for question, chosen in zip(questions, answers, strict=False):
            yield ", ".join(chosen), "answer", text_of(fields_of(question).get("question"))
