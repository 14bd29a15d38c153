"""What all hosts share: gathering a reply's blocks and results into one turn, and keeping turns in their order."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from continuity.analysis.actions.calls import actions_of
from continuity.analysis.actions.results import Fields
from continuity.analysis.secrets import scrub_and_cut
from continuity.commands.command import Command
from continuity.commands.fields import MAX_TEXT, MAX_TOOL_ITEMS
from continuity.commands.identity import Session
from continuity.commands.sessions import RecordCompaction
from continuity.commands.turns.content import ToolUse
from continuity.commands.turns.record import AbandonTurns, Growth, RecordTurn
from continuity.events.times import MINUTE
from continuity.events.types import Action, Role, TurnKind
from continuity.sources.hosts.profile import profiles
from continuity.sources.parsing.own_output import (
    LEFT_OUT,
    is_own_call,
    runs_continuity,
    shows_own_output,
    without_records,
)
from continuity.sources.parsing.rewinds import Ancestry, forget_oldest
from continuity.sources.parsing.transcripts import NeedsHistoryError
from continuity.sources.reader import fields_of, text_of

INTERRUPTED = "[Interrupted by the user]"

_TARGETS = ("command", "file_path", "filePath", "notebook_path", "path", "url", "description")
_RECENT_REPLIES = 32
_PAUSE = MINUTE  # blocks that follow each other sooner count from the first, and share an event
_MOST_REPEATS, _SPARE_CHARACTERS = 4, 100_000


class Origin(NamedTuple):
    """Where a turn comes from."""

    source_key: str
    turn_id: str
    at: int | None

    def part(self, ending: str) -> "Origin":
        """For a further turn from the same record."""
        return Origin(self.source_key + ending, self.turn_id + ending, self.at)


class Saying(NamedTuple):
    role: Role
    text: str
    kind: TurnKind


@dataclass(slots=True)
class _Call:
    reply: "_Reply"
    tool: ToolUse
    arguments: object  # uncut, until the result comes
    revision: int  # of the reply, when the call was made or completed
    result_at: int | None = None


@dataclass(slots=True)
class _Reply:
    origin: Origin
    fields: dict[str, Any]
    texts: list[str] = field(default_factory=list)
    tools: list[_Call] = field(default_factory=list)
    revision: int = 0
    blocks_revision: int = 0  # when it last got a text or a call
    blocks_at: int | None = None  # when it last went on after a pause
    delivered: int = 0
    characters_delivered: int = 0
    has_results: bool = False

    @property
    def may_grow(self) -> bool:
        """Each version repeats the text, so without a bound the log could grow quadratically."""
        spent = self.characters_delivered - _SPARE_CHARACTERS
        return spent < 0 or spent < _MOST_REPEATS * sum(map(len, self.texts))


class _ResumeState(NamedTuple):
    """Enough to carry on from a record, or to notice that more is needed."""

    tip: str | None = None
    parent: str | None = None
    replies: tuple[str, ...] = ()
    latest_stamp: int = -1
    in_heartbeat: bool = False


class TurnBuilder:
    """The base of each host's parser, which calls `enter` for a record and then says what it holds."""

    session: Session

    def __init__(self, state: Any) -> None:
        start = self._start = _ResumeState(*state or ())
        self.commands: list[Command] = []
        self.resume_here: tuple[int, Any] | None = None
        self.agent: str | None = None
        self.resumed = state is not None
        self.ancestry = Ancestry(start.tip, start.parent, resumed=self.resumed)
        self._in_heartbeat = start.in_heartbeat
        self._latest_stamp = start.latest_stamp
        self._stamps: dict[int, int] = {}
        self._replies: dict[str, _Reply] = {}
        self._calls: dict[str, _Call | None] = {}
        self._open: _Reply | None = None
        self._entered: tuple[str | None, int] | None = None

    def enter(self, record: str | None = None, parent: str | None = None) -> None:
        self.ancestry.enter(record, parent)
        self._entered = (parent, self._latest_stamp) if self.ancestry.is_at_tip or self.agent else None

    def forbid_resuming_here(self) -> None:
        self._entered = None

    def place_in_time(self, at: int | None) -> str:
        """An id for a record that has none. Unlike a line number, it outlasts a rewrite of the file."""
        stamp = at or 0
        if stamp <= self._start.latest_stamp:
            raise NeedsHistoryError
        if stamp <= self._latest_stamp:
            self.forbid_resuming_here()
        self._latest_stamp = max(stamp, self._latest_stamp)
        count = self._stamps[stamp] = self._stamps.get(stamp, 0) + 1
        forget_oldest(self._stamps)
        return f"{stamp}.{count}"

    def say(self, origin: Origin, role: Role, text: str, kind: TurnKind = "message", **fields: Any) -> None:
        """A turn that comes whole: a person's, or the host's."""
        text = storable(text)
        if not text:
            return
        if role == "user" and kind == "message":
            if self.agent:
                role, kind = "system", "delegation"
            elif is_heartbeat(text):
                role, kind = "system", "heartbeat"
        if kind in ("rejection", "answer"):
            self.forbid_resuming_here()  # the same record completes a call, which a resumed parser would not know
        self._begin_turn()
        if kind in ("message", "command", "notice") and not self.agent:
            self.rewind(origin.at)
        fields |= self._turn_fields(origin, role, kind)
        self.commands.append(RecordTurn.of(content=text, **fields))
        if not self.agent:
            self._in_heartbeat = kind == "heartbeat" or (self._in_heartbeat and role != "user")
            if kind != "heartbeat":
                self.ancestry.add(origin.source_key, is_prompt=role == "user" and kind == "message")

    def end_heartbeat(self) -> None:
        """What follows answers something else than the timer."""
        self._in_heartbeat = False

    def reply(self, origin: Origin, group: str | None = None) -> None:
        """Open a reply for `write` and `call`, or go on with the one whose blocks share that `group`."""
        group = group or origin.source_key
        if (known := self._replies.get(group)) and known.may_grow:
            self._go_on(known, origin.at)
            return
        if group in self._start.replies:
            raise NeedsHistoryError
        self._begin_turn()
        kind: TurnKind = "heartbeat" if self._in_heartbeat else "message"
        self._open = self._replies[group] = _Reply(origin, self._turn_fields(origin, "assistant", kind))
        if len(self._replies) > _RECENT_REPLIES:
            del self._replies[next(iter(self._replies))]

    def reply_to_hold_call(self, origin: Origin) -> None:
        """For a host whose calls name no message: the open reply takes one, until it has a result."""
        if self._open and not self._open.has_results and self._open.may_grow:
            self._go_on(self._open, origin.at)
        else:
            self.reply(origin)

    def write(self, text: str) -> None:
        if self._open and (text := without_records(text).strip()):
            self._add_block(self._open).texts.append(text)

    def call(self, call_id: str, name: str, arguments: object) -> None:
        # Ids are not unique, so a result goes to the latest call of its id.
        self._calls[call_id] = None
        if self._open and not is_own_call(name, arguments):
            tool = ToolUse.of(name=name, input=arguments)
            reply = self._add_block(self._open)
            call = _Call(reply, tool, arguments, reply.revision)
            reply.tools.append(call)
            self._calls[call_id] = call

    def result(
        self,
        call_id: str,
        output: str,
        at: int | None = None,
        *,
        error: bool = False,
        rejected: bool = False,
        actions: list[Fields] | None = None,
    ) -> ToolUse | None:
        """Complete a call, and return it. A reader gives `actions` where its host tells more than the result does."""
        if call_id not in self._calls and self.resumed:
            raise NeedsHistoryError
        call = self._calls.pop(call_id, None)
        if call is None:
            return None
        name, arguments, call.arguments = call.tool.name, call.arguments, None
        if actions is None:
            actions = actions_of(name, arguments, output, error=error, rejected=rejected)
        output = LEFT_OUT if shows_own_output(name, arguments) and not rejected else without_records(output, LEFT_OUT)
        # The input has been scrubbed once already, which is the costly part.
        outcome = ToolUse.of(name=name, output=output, error=error, rejected=rejected)
        call.tool = outcome.model_copy(update={"input": call.tool.input})
        if (stored := _worth_storing(actions, call.tool)) is not None:
            call.tool = call.tool.model_copy(update={"actions": ToolUse.of(name=name, actions=stored).actions})
        self._reopen(call.reply)
        self._grow(call.reply).has_results = True
        call.revision, call.result_at = call.reply.revision, at
        return call.tool

    def compacted(self, origin: Origin, summary: str | None) -> None:
        fields = {"source_key": origin.source_key, "timestamp": origin.at}
        self.send(RecordCompaction.of(session=self.session, summary=storable(summary or "") or None, **fields))

    def rewind(self, at: int | None) -> None:
        if left_behind := self.ancestry.branch():
            self.send(AbandonTurns.of(source_keys=left_behind, timestamp=at))

    def send(self, command: Command) -> None:
        self.finish()
        self.commands.append(command)

    def finish(self) -> None:
        """Deliver the open reply as it stands. If it grows later, it is delivered again."""
        reply, self._open = self._open, None
        if reply and reply.revision > reply.delivered:
            content = storable("\n\n".join(reply.texts))
            reply.characters_delivered += len(content) if reply.blocks_revision > reply.delivered else 0
            reply.delivered = reply.revision
            calls = tuple(call.revision for call in reply.tools)
            command = RecordTurn.of(
                content=content,
                tools=[call.tool for call in reply.tools],
                results_at=[call.result_at for call in reply.tools],
                revision=reply.revision,
                growth=Growth(blocks=reply.blocks_revision, tools=calls, blocks_at=reply.blocks_at),
                **reply.fields,
            )
            self.commands.append(command)

    def end(self) -> None:
        self.finish()

    def _begin_turn(self) -> None:
        self.finish()
        if self._entered:
            parent, latest_stamp = self._entered
            replies = (*self._start.replies, *self._replies)[-_RECENT_REPLIES:]
            state = self.ancestry.tip, parent, replies, latest_stamp, self._in_heartbeat
            self.resume_here = len(self.commands), state
            self._entered = None

    def _go_on(self, reply: _Reply, at: int | None) -> None:
        """What follows a pause is delivered apart, so that it counts from its own time."""
        began = reply.blocks_at or reply.fields["timestamp"]
        if at and began and at - began > _PAUSE:
            self.finish()
            if reply.revision:
                reply.blocks_at = at
            else:
                reply.fields["timestamp"] = at
        self._reopen(reply)

    def _reopen(self, reply: _Reply) -> None:
        if reply is not self._open:
            self.finish()
            self._open = reply

    def _add_block(self, reply: _Reply) -> _Reply:
        reply.blocks_revision = self._grow(reply).revision
        return reply

    def _grow(self, reply: _Reply) -> _Reply:
        # A reply of nothing but thinking is never stored, so it must not become anyone's parent.
        if not reply.revision and not reply.fields["agent"] and reply.fields["kind"] == "message":
            self.ancestry.add(reply.origin.source_key)
        reply.revision += 1
        return reply

    def _turn_fields(self, origin: Origin, role: Role, kind: TurnKind) -> dict[str, Any]:
        return {
            "session": self.session,
            "role": role,
            "kind": kind,
            "agent": self.agent,
            "source_key": origin.source_key,
            "turn_id": origin.turn_id,
            "timestamp": origin.at,
            "parent": None if self.agent else self.ancestry.tip,
        }


def _worth_storing(actions: list[Fields], tool: ToolUse) -> list[Action] | None:
    """None if reading the stored call gives the same, as it mostly does. Else each command would be stored twice."""
    read_back = actions_of(tool.name, tool.input, tool.output, error=tool.error, rejected=tool.rejected)
    # An output differs only by having been cut and scrubbed.
    if [each | {"output": None} for each in actions] == [each | {"output": None} for each in read_back]:
        return None
    return [Action.model_validate(_without_own_output(each)) for each in actions[-MAX_TOOL_ITEMS:]]


def _without_own_output(action: Fields) -> Fields:
    if not (output := action.get("output")):
        return action
    return action | {"output": LEFT_OUT if runs_continuity(action) else without_records(output, LEFT_OUT)}


def described(tool: ToolUse) -> str:
    """What a refusal was about."""
    arguments = fields_of(tool.input)
    target = next((arguments[name] for name in _TARGETS if text_of(arguments.get(name))), "")
    return f"{tool.name} {target}".strip()


def is_heartbeat(prompt: str) -> bool:
    return any(profile.timer_prompt and profile.timer_prompt.match(prompt) for profile in profiles())


def storable(text: str) -> str:
    text = without_records(text).strip()
    return scrub_and_cut(text, MAX_TEXT) if len(text) > MAX_TEXT else text
