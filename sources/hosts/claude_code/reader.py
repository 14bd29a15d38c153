"""Claude Code's transcripts."""

import re
from collections.abc import Iterator
from typing import Any

from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.events.types import FAILED_REPLY
from continuity.sources.hosts.claude_code.clear import first_message, session_cleared_at
from continuity.sources.hosts.claude_code.profile import HOST, source_key
from continuity.sources.hosts.claude_code.queue import PromptQueue, Queued
from continuity.sources.hosts.claude_code.text import (
    answers_of,
    corrected,
    is_denial,
    is_refusal,
    refusal_reason,
    saying_of,
    sender_of,
    split_plan,
)
from continuity.sources.parsing.blocks import CALLS, block_text, blocks_of, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.rewinds import forget_oldest
from continuity.sources.parsing.transcripts import NeedsHistoryError, read_transcript, unknown
from continuity.sources.parsing.turn_builder import Origin, Saying, TurnBuilder, described
from continuity.sources.reader import Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

# These are no messages, whatever they hold. `_require_bookkeeping` has the rule for types that are yet to come.
_BOOKKEEPING = {
    "summary", "file-history-snapshot", "file-history-delta", "last-prompt", "progress", "tools-used", "call-started",
    "declined-call", "atis-latch", "cost-state", "result", "permission-mode", "custom-title", "ai-title", "agent-name",
    "agent-color", "agent-setting", "mode", "pr-link", "frame-link", "relocated", "worktree-state", "bridge-session",
    "tag",
}  # fmt: skip
_REQUEST_LOG = "api-request"  # begins several types, which repeat what was sent to the model
_WORD_FIELDS = ("message", "content", "text", "prompt")
_CONVERSATION = ("user", "assistant", "attachment", "system")
_RESUME_KEEPS_ID = (2, 1)  # from this version on, a new session id over old records is taken for a fork
_WORKTREE = lazy_pattern(r"[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")
_SLASH = lazy_pattern(r"/[\w:-]+(?:\s|$)")
_TIMER = ("scheduled", "user")  # a sender, and a type of record


def _recognise(preview: Preview) -> Glance | None:
    if not any(map(_is_own, preview.records)):
        return None
    first = first_message(preview.path)
    directory = text_of(first.get("cwd"))
    # A worktree that the host has removed again can no longer be asked for its repository.
    return Glance(time_of(first.get("timestamp")), directory and _WORKTREE.split(directory)[0])


def _is_own(record: Record) -> bool:
    if "type" not in record:
        return False
    is_workflow_journal = record["type"] == "started" and "agentId" in record
    return (
        is_workflow_journal
        or "sessionId" in record
        or "leafUuid" in record
        or record["type"] == "file-history-snapshot"
    )


class _Transcript(TurnBuilder):
    def __init__(self, source: Source, state: Any) -> None:
        super().__init__(state)
        self._source = source
        self._place: tuple[object, ...] = ()
        self._agents: dict[str, str] = {}
        self._originals: dict[int, str] = {}
        self._copies: dict[str, str] = {}
        self._boundary: Origin | None = None
        self._clear: Split | None = None
        self._idle_agents: set[str] = set()
        self._queue = PromptQueue()

    def feed(self, record: Record) -> None:
        kind, uuid = record.get("type"), text_of(record.get("uuid"))
        if kind == "queue-operation":
            self._queue.apply(record)
            return
        if uuid is None:
            self._unchained(record)
            return
        parent = text_of(record.get("parentUuid") or record.get("logicalParentUuid"))
        parent = parent and self._copies.get(parent, parent)
        # The caveat at a file's root outlives a /clear, and version 1 hangs unrelated records on it.
        if parent is None and _is_injected(record):
            return
        if self.ancestry.has_seen(uuid) or self._is_copy(record, uuid, parent):
            return
        self.agent = self._agent_of(record, uuid, parent)
        self.enter(uuid, parent)
        if kind not in _CONVERSATION:
            _require_bookkeeping(record)
            return
        self._queue.go_past(uuid)
        if self._is_idle(record, parent):
            return
        origin = Origin(source_key(uuid), uuid, time_of(record.get("timestamp")))
        if kind == "user":
            self._user(record, origin)
        elif not record.get("isMeta"):
            {"assistant": self._assistant, "attachment": self._attachment, "system": self._system}[kind](record, origin)
        if not self._queue.is_empty:
            self.resume_here = None  # a resumed parser would not know what is queued

    def end(self) -> None:
        self.agent = None
        self.enter()
        self._release_queued(at_end=True)
        self.finish()

    def finish(self) -> None:
        super().finish()
        if self._clear:
            self.commands.append(self._clear)
            self._clear = None

    def _assistant(self, record: Record, origin: Origin) -> None:
        message = fields_of(record.get("message"))
        if record.get("isApiErrorMessage"):
            self._prepare(record, origin)
            self.say(origin, "system", content_text(message.get("content")), "notice", about=FAILED_REPLY)
            return
        if message.get("model") == "<synthetic>":
            return
        blocks = message_blocks(message.get("content"))
        self._prepare(record, origin)
        self._release_queued()
        self.reply(origin, text_of(message.get("id")) and f"{self.agent or ''}{message['id']}")
        for block in blocks:
            if block.get("type") in CALLS:
                self.call(str(block.get("id")), block["name"], block.get("input"))
            else:
                self.write(block_text(block))

    def _user(self, record: Record, origin: Origin) -> None:
        content = fields_of(record.get("message")).get("content")
        if _is_injected(record):
            if not self.agent and not self._queue.is_empty:
                self._queue.match_user_record(content, is_typed=False)
            return
        blocks = message_blocks(content)
        if record.get("isCompactSummary"):
            boundary, self._boundary = self._boundary, None
            if not self.agent:
                self._prepare(record, origin)
                self.compacted(boundary or origin, content_text(blocks))
            return
        self._prepare(record, origin)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for number, block in enumerate(results):
            self._result(block, record, origin.part(f":r{number}"))
        if results or self.agent:
            self._prompt(blocks, record, origin)
            return
        saying = self._saying(blocks, record)
        is_typed = saying is not None and saying.kind == "message"
        queued = None if self._queue.is_empty else self._queue.match_user_record(blocks, is_typed=is_typed)
        if saying and not queued:
            self._release_queued()
        self._prompt_once(queued, blocks, record, origin)

    def _attachment(self, record: Record, origin: Origin) -> None:
        attachment = fields_of(record.get("attachment"))
        if attachment.get("type") != "queued_command":
            if sender_of(attachment) == "human" and _holds_words(attachment):
                raise unknown("attachment type", attachment.get("type"))
            return
        queued = None if self.agent else self._queue.match_attachment(attachment.get("prompt"))
        if queued is None and self.resumed and not self.agent:
            raise NeedsHistoryError
        self.forbid_resuming_here()
        if not _is_injected(attachment):
            self._prepare(record, origin)
            self._prompt_once(queued, blocks_of(attachment.get("prompt")), attachment, origin)

    def _system(self, record: Record, origin: Origin) -> None:
        if self.agent:
            return
        if record.get("subtype") == "compact_boundary":
            self.rewind(origin.at)
            self._boundary = origin  # it is sent with the summary that follows
        elif record.get("subtype") == "local_command" and str(record.get("content")).startswith("<command-"):
            self._prepare(record, origin)
            queued = self._queue.match_user_record(record["content"], is_typed=False)
            self._prompt_once(queued, blocks_of(record["content"]), record, origin)

    def _unchained(self, record: Record) -> None:
        """A record that has no uuid."""
        kind, attachment = record.get("type"), fields_of(record.get("attachment"))
        if kind in ("user", "assistant"):
            raise ValueError(f"a {kind} record has no uuid")
        if attachment.get("type") == "queued_command":
            if not record.get("isSidechain"):
                self._queue.attach(record, attachment)
        elif kind not in _CONVERSATION:
            _require_bookkeeping(record)

    def _release_queued(self, *, at_end: bool = False) -> None:
        """Store the prompts that joined the running turn and got no record of their own."""
        if self.agent:
            return
        for queued in self._queue.release(at_end=at_end):
            self.forbid_resuming_here()
            origin = _origin_of(queued)
            if not self._place:
                self._prepare(queued.record, origin)
            if queued.content and not _is_injected(queued.marks):
                self._prompt(blocks_of(queued.content), queued.marks, origin, is_raw=True)

    def _prompt_once(self, queued: Queued | None, blocks: list[Record], marks: Record, origin: Origin) -> None:
        """A queued prompt may be stored already: further up, or by an import that ended just before this record."""
        if queued and self._queue.was_released(queued):
            return
        if queued and self._source.knows(_origin_of(queued).source_key):
            origin = _origin_of(queued)
            self.forbid_resuming_here()
        self._prompt(blocks, marks, origin)

    def _prompt(self, blocks: list[Record], marks: Record, origin: Origin, *, is_raw: bool = False) -> None:
        """With `is_raw`, it comes from the queue, where a slash command has no markup yet."""
        if not (saying := self._saying(blocks, marks)):
            return
        role, text, kind = saying
        if plan := split_plan(text, marks):
            self.say(origin, "system", plan[0], "notice")
            self.say(origin.part(":feedback"), "user", plan[1])
        elif kind == "command" and text.split()[0] == "/clear":
            self._cleared(origin)
        else:
            self.say(origin, role, text, "command" if is_raw and kind == "message" and _SLASH.match(text) else kind)

    def _saying(self, blocks: list[Record], marks: Record) -> Saying | None:
        sender = sender_of(marks)
        sayings = [saying for block in blocks if (saying := saying_of(block_text(block), is_typed=sender == "human"))]
        if not sayings:
            return None
        typed = [saying for saying in sayings if saying.role == "user"] or sayings
        saying = typed[0]._replace(text="\n\n".join(saying.text for saying in typed))
        if saying.role != "user" or self.agent or sender in (None, "human"):
            return saying
        # A timer's prompt that joins a running turn does not make the rest of that turn the timer's.
        return Saying("system", saying.text, "heartbeat" if (sender, marks.get("type")) == _TIMER else "notice")

    def _result(self, block: Record, record: Record, origin: Origin) -> None:
        written = content_text(block.get("content"))
        failed = bool(block.get("is_error"))
        output = corrected(written) if failed else written
        refused = block.get("is_error") is not False and is_refusal(output)
        denied = failed and not is_refusal(written) and is_denial(record)
        tool = self.result(
            str(block.get("tool_use_id")),
            output,
            origin.at,
            error=failed and not (refused or denied),
            rejected=refused or denied,
        )
        if refused and (reason := refusal_reason(output)):
            self.say(origin, "user", reason, "rejection", about=tool and described(tool))
        elif not failed and (tool.name == "AskUserQuestion" if tool else output.startswith("User has answered")):
            for number, (question, answer) in enumerate(answers_of(output, record.get("toolUseResult"))):
                self.say(origin.part(f":a{number}"), "user", answer, "answer", about=question)

    def _cleared(self, origin: Origin) -> None:
        self.finish()
        if self.ancestry.tip:
            self.send(Split.of(session=self.session, reason="reset", timestamp=origin.at, request_id=origin.turn_id))
            return
        cleared = origin.at and session_cleared_at(origin.at, self._source.path, self.session.directory)
        session = self.session.model_copy(update={"continues": cleared or None, "forked": False})
        self._clear = Split.of(session=session, reason="reset", timestamp=origin.at, request_id="clear")

    def _prepare(self, record: Record, origin: Origin) -> None:
        """Settle what the record before left open, and the session that this one is in."""
        if self._clear and (known := self._source.find(origin.source_key)) and known.session != self.session.id:
            self._clear = None  # this file repeats another's lines, the /clear among them
        if self._boundary:
            boundary, self._boundary = self._boundary, None
            self.compacted(boundary, None)
        place: tuple[object, ...] = (record.get("sessionId"), record.get("cwd"), record.get("gitBranch"), self.agent)
        place += (_would_be_fork(record), _is_automated(record))
        if place != self._place:
            self.session = self._session_of(record)
            self._place = place

    def _session_of(self, record: Record) -> Session:
        session_id = text_of(record.get("sessionId")) or self._source.path.stem
        directory = text_of(record.get("cwd"))
        worktree = directory and _WORKTREE.search(directory)
        joins_parent = self.agent and self._source.knows_session(session_id)
        return Session.of(
            id=session_id,
            project=None if joins_parent else self._source.project,
            host=HOST,
            directory=directory,
            branch=text_of(record.get("gitBranch")),
            worktree=worktree.string[: worktree.end()] if worktree else None,
            forked=_would_be_fork(record),
            automated=_is_automated(record),
        )

    def _agent_of(self, record: Record, uuid: str, parent: str | None) -> str | None:
        if not record.get("isSidechain"):
            return None
        if agent := text_of(record.get("agentId")):
            return agent
        # Version 1 names no agent, so the root of its chain stands for it.
        if self.resumed:
            raise NeedsHistoryError
        return self._agents.setdefault(uuid, self._agents.get(parent or "", uuid[:8]))

    def _is_idle(self, record: Record, parent: str | None) -> bool:
        """Whether this is a subagent that the host runs for itself, to warm a cache or to compact."""
        if not self.agent:
            return False
        if parent is None and record.get("type") == "assistant":
            return _is_lone(record, self._source.preview)
        if parent is None and content_text(fields_of(record.get("message")).get("content")) == "Warmup":
            self._idle_agents.add(self.agent)
        return self.agent in self._idle_agents or self.agent.startswith(("acompact", "aprompt_suggestion"))

    def _is_copy(self, record: Record, uuid: str, parent: str | None) -> bool:
        """Compaction can write a record again under a new uuid, with its parent and its time unchanged."""
        content = fields_of(record.get("message")).get("content")
        if not content or not parent or not record.get("timestamp"):
            return False
        block = fields_of(content[0]) if isinstance(content, list) else {"text": content}
        words = block.get("text") or block.get("id") or block.get("tool_use_id") or block.get("type")
        original = self._originals.setdefault(hash((parent, str(record["timestamp"]), str(words))), uuid)
        forget_oldest(self._originals)
        if original != uuid:
            self._copies[uuid] = original
        return original != uuid


def _would_be_fork(record: Record) -> bool:
    """Whether its session is a fork if it goes on from another's turns. Older versions also resumed that way."""
    version = tuple(map(int, re.findall(r"\d{1,9}", str(record.get("version")))[:2]))
    return "forkedFrom" in record or version >= _RESUME_KEEPS_ID


def _is_automated(record: Record) -> bool:
    """The SDKs and `claude -p` have such an entry point. An editor built on an SDK marks what a person types."""
    return str(record.get("entrypoint")).startswith("sdk-") and sender_of(record) != "human"


def _is_injected(record: Record) -> bool:
    """Whether it is context such as a skill's body. A timer's prompt and another agent's message are `isMeta` too."""
    starts_turn = sender_of(record) not in (None, "human", "host") and not record.get("sourceToolUseID")
    return bool(record.get("isMeta")) and not starts_turn


def _require_bookkeeping(record: Record) -> None:
    """Bookkeeping of an unknown type names its session or a message, but holds no words and follows no record."""
    kind = record.get("type")
    if kind in _BOOKKEEPING or str(kind).startswith(_REQUEST_LOG) or record.get("isMeta"):
        return
    if _holds_words(record) or record.get("parentUuid") or not any(name.endswith(("Id", "Uuid")) for name in record):
        raise unknown("record type", kind)


def _holds_words(value: object, *, is_inside: bool = False) -> bool:
    if isinstance(value, dict):
        return any(_holds_words(each, is_inside=is_inside or name in _WORD_FIELDS) for name, each in value.items())
    if isinstance(value, list):
        return any(_holds_words(each, is_inside=is_inside) for each in value)
    return is_inside and text_of(value) is not None


def _origin_of(queued: Queued) -> Origin:
    return Origin(source_key(queued.id), queued.id, time_of(queued.record.get("timestamp")))


def _is_lone(reply: Record, preview: Preview) -> bool:
    """Version 2.0 does not write a subagent's prompt, so a warm-up leaves a file of one greeting."""
    return preview.records == [reply] and str(reply.get("version")).startswith("2.0.")


def _read(source: Source) -> Iterator[Item]:
    return read_transcript(source, _Transcript)


CLAUDE_CODE = Reader(HOST, _recognise, _read, version=2)
