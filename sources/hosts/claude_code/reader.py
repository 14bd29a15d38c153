"""Claude Code's transcripts."""

import re
from collections.abc import Iterator
from typing import Any

from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.commands.turns.content import ToolUse
from continuity.sources.hosts.claude_code.clear import first_message, session_cleared_at
from continuity.sources.hosts.claude_code.profile import HOST, source_key
from continuity.sources.hosts.claude_code.text import answers_of, is_refusal, refusal_reason, saying_of
from continuity.sources.parsing.blocks import CALLS, block_text, blocks_of, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.rewinds import forget_oldest
from continuity.sources.parsing.transcripts import NeedsHistoryError, read_transcript, unknown
from continuity.sources.parsing.turn_builder import Origin, Saying, TurnBuilder
from continuity.sources.reader import Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_BOOKKEEPING = {
    "summary", "file-history-snapshot", "queue-operation", "permission-mode", "last-prompt", "custom-title",
    "ai-title", "agent-name", "agent-color", "agent-setting", "mode", "pr-link", "frame-link", "relocated",
    "worktree-state", "bridge-session", "tag", "progress",
}  # fmt: skip
_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")
_TARGETS = ("command", "file_path", "notebook_path", "path", "url", "description")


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
    return "sessionId" in record or "leafUuid" in record or record["type"] == "file-history-snapshot"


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

    def feed(self, record: Record) -> None:
        kind, uuid = record.get("type"), text_of(record.get("uuid"))
        if uuid is None:
            if kind not in _BOOKKEEPING and kind != "system":
                if "message" in record:
                    raise ValueError(f"a {kind} record has no uuid")
                raise unknown("record type", kind)
            return
        parent = text_of(record.get("parentUuid") or record.get("logicalParentUuid"))
        parent = parent and self._copies.get(parent, parent)
        # The caveat at a file's root outlives a /clear, and version 1 hangs unrelated records on it.
        if parent is None and record.get("isMeta"):
            return
        if self.ancestry.has_seen(uuid) or self._is_copy(record, uuid, parent):
            return
        self.agent = self._agent_of(record, uuid, parent)
        self.enter(uuid, parent)
        if kind in _BOOKKEEPING or record.get("isMeta") or self._is_idle(record, parent):
            return
        origin = Origin(source_key(uuid), uuid, time_of(record.get("timestamp")))
        match kind:
            case "assistant":
                self._assistant(record, origin)
            case "user":
                self._user(record, origin)
            case "attachment":
                self._attachment(record, origin)
            case "system":
                self._system(record, origin)
            case _:
                raise unknown("record type", kind)

    def finish(self) -> None:
        super().finish()
        if self._clear:
            self.commands.append(self._clear)
            self._clear = None

    def _assistant(self, record: Record, origin: Origin) -> None:
        message = fields_of(record.get("message"))
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        blocks = message_blocks(message.get("content"))
        self._prepare(record, origin)
        self.reply(origin, text_of(message.get("id")) and f"{self.agent or ''}{message['id']}")
        for block in blocks:
            if block.get("type") in CALLS:
                self.call(str(block.get("id")), block["name"], block.get("input"))
            else:
                self.write(block_text(block))

    def _user(self, record: Record, origin: Origin) -> None:
        blocks = message_blocks(fields_of(record.get("message")).get("content"))
        if record.get("isCompactSummary"):
            boundary, self._boundary = self._boundary, None
            if not self.agent:
                self._prepare(record, origin)
                self.compacted(boundary or origin, content_text(blocks))
            return
        self._prepare(record, origin)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for number, block in enumerate(results):
            self._result(block, record.get("toolUseResult"), _part_of(origin, f"r{number}"))
        if len(results) < len(blocks):
            self._prompt(blocks, record, origin)

    def _attachment(self, record: Record, origin: Origin) -> None:
        """A prompt that was typed while the agent worked may be recorded nowhere else."""
        attachment = fields_of(record.get("attachment"))
        if attachment.get("type") == "queued_command" and not attachment.get("isMeta"):
            self._prepare(record, origin)
            self._prompt(blocks_of(attachment.get("prompt")), attachment, origin)

    def _system(self, record: Record, origin: Origin) -> None:
        if self.agent:
            return
        if record.get("subtype") == "compact_boundary":
            self._boundary = origin  # it is sent with the summary that follows
        elif record.get("subtype") == "local_command" and str(record.get("content")).startswith("<command-"):
            self._prepare(record, origin)
            self._prompt(blocks_of(record["content"]), record, origin)

    def _prompt(self, blocks: list[Record], record: Record, origin: Origin) -> None:
        sayings = [saying for block in blocks if (saying := saying_of(block_text(block)))]
        if not sayings:
            return
        typed = [saying for saying in sayings if saying.role == "user"] or sayings
        role, text, kind = typed[0]._replace(text="\n\n".join(saying.text for saying in typed))
        sender = fields_of(record.get("origin")).get("kind", "human")
        if role == "user" and not self.agent and (sender != "human" or record.get("commandMode", "prompt") != "prompt"):
            role, text, kind = Saying("system", text, "notice")
        if kind == "command" and text.split()[0] == "/clear":
            self._cleared(origin)
        else:
            self.say(origin, role, text, kind)

    def _result(self, block: Record, details: object, origin: Origin) -> None:
        output = content_text(block.get("content"))
        failed = bool(block.get("is_error"))
        refused = block.get("is_error") is not False and is_refusal(output)
        tool = self.result(
            str(block.get("tool_use_id")), output, origin.at, error=failed and not refused, rejected=refused
        )
        if refused and (reason := refusal_reason(output)):
            self.say(origin, "user", reason, "rejection", about=tool and _described(tool))
        elif not failed and (tool.name == "AskUserQuestion" if tool else output.startswith("User has answered")):
            for number, (question, answer) in enumerate(answers_of(output, details)):
                self.say(_part_of(origin, f"a{number}"), "user", answer, "answer", about=question)

    def _cleared(self, origin: Origin) -> None:
        self.finish()
        if self.ancestry.tip:
            self.send(Split.of(session=self.session, reason="reset", timestamp=origin.at, request_id=origin.turn_id))
            return
        cleared = origin.at and session_cleared_at(origin.at, self._source.path, self.session.directory)
        session = self.session.model_copy(update={"continues": cleared or None})
        self._clear = Split.of(session=session, reason="reset", timestamp=origin.at, request_id="clear")

    def _prepare(self, record: Record, origin: Origin) -> None:
        """Settle what the record before left open, and the session that this one is in."""
        if self._clear and (known := self._source.find(origin.source_key)) and known.session != self.session.id:
            self._clear = None  # this file repeats another's lines, the /clear among them
        if self._boundary:
            boundary, self._boundary = self._boundary, None
            self.compacted(boundary, None)
        place = (record.get("sessionId"), record.get("cwd"), record.get("gitBranch"), self.agent)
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


def _is_lone(reply: Record, preview: Preview) -> bool:
    """Version 2.0 does not write a subagent's prompt, so a warm-up leaves a file of one greeting."""
    return preview.records == [reply] and str(reply.get("version")).startswith("2.0.")


def _part_of(origin: Origin, part: str) -> Origin:
    return Origin(f"{origin.source_key}:{part}", f"{origin.turn_id}:{part}", origin.at)


def _described(tool: ToolUse) -> str:
    arguments = fields_of(tool.input)
    target = next((arguments[name] for name in _TARGETS if text_of(arguments.get(name))), "")
    return f"{tool.name} {target}".strip()


def _read(source: Source) -> Iterator[Item]:
    return read_transcript(source, _Transcript)


CLAUDE_CODE = Reader(HOST, _recognise, _read)
