"""Codex CLI rollouts: bare items, envelopes, and the paginated form."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from continuity.commands.identity import Session
from continuity.commands.projects.aliases import AliasProject
from continuity.commands.projects.git import normalise_remote
from continuity.commands.projects.project import Project
from continuity.sources.hosts.codex.profile import HOST
from continuity.sources.hosts.codex.text import outcome_of, prompt_of
from continuity.sources.parsing.blocks import block_text, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record, parsed_if_json, records_of
from continuity.sources.parsing.transcripts import feed, read_transcript, unknown
from continuity.sources.parsing.turn_builder import Origin, TurnBuilder
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_BOOKKEEPING = {
    "session_meta", "turn_context", "world_state", "inter_agent_communication_metadata", "reasoning",
    "ghost_snapshot", "compaction", "compaction_summary", "tool_search_call", "tool_search_output",
    "image_generation_call",
}  # fmt: skip
_DEEPEST_FORK = 32
_CWD = re.compile(r"<cwd>([^<]+)</cwd>|Current working directory: (.+)")
_THREAD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _meta(preview: Preview) -> Record | None:
    for record in preview.records:
        if record.get("type") == "session_meta":
            return fields_of(record.get("payload"))
        if "type" not in record and "id" in record and ("instructions" in record or "git" in record):
            return record
        if "record_type" in record or (record.get("type") in ("response_item", "event_msg") and "payload" in record):
            return preview.records[0] if "id" in preview.records[0] else {}
    return None


def _recognise(preview: Preview) -> Glance | None:
    meta = _meta(preview)
    if meta is None:
        return None
    return Glance(time_of(meta.get("timestamp")), text_of(meta.get("cwd")) or _directory_told(preview))


def _directory_told(preview: Preview) -> str | None:
    """The bare form names it only in the context that it gives the model."""
    for record in preview.records:
        item = fields_of(record.get("payload", record))
        for block in item["content"] if isinstance(item.get("content"), list) else ():
            text = block_text(fields_of(block))
            if text.startswith("<environment_context>") and (told := _CWD.search(text)):
                return (told[1] or told[2]).strip()
    return None


class _Rollout(TurnBuilder):
    """Each message is written twice, as an item and as an event. Only items are in every form, so they are read."""

    def __init__(self, source: Source, state: Any, depth: int = 0) -> None:
        super().__init__(state)
        meta = _meta(source.preview) or {}
        named = _THREAD_ID.search(source.path.name)
        self._thread = text_of(meta.get("id")) or (named[0] if named else source.path.stem)
        self._started_at = source.glance.started_at
        spawn = fields_of(meta.get("source")).get("subagent")
        parent = meta.get("parent_thread_id") or fields_of(fields_of(spawn).get("thread_spawn")).get("parent_thread_id")
        self.agent = self._thread if spawn else None
        session_id = (self.agent and text_of(parent)) or self._thread
        original = text_of(meta.get("forked_from_id"))
        forked_from = None if self.agent else original
        self._copied = _origins_in(original, source, depth + 1) if original and not self.resumed else iter(())
        self._record: Record = {}
        self.latest: tuple[object, Origin] | None = None
        self.session = Session.of(
            id=session_id,
            project=None if self.agent and source.knows_session(session_id) else _project(source, meta),
            host=HOST,
            directory=source.glance.directory,
            branch=text_of(fields_of(meta.get("git")).get("branch")),
            continues=forked_from,
            forked=bool(forked_from),
            automated=str(meta.get("originator")).startswith("codex_sdk"),
        )

    def feed(self, record: Record) -> None:
        kind, at = record.get("type"), time_of(record.get("timestamp"))
        if kind is None or kind in _BOOKKEEPING:
            return
        self.enter()
        self._record = record
        if kind == "event_msg":
            self._event(record["payload"], at)
        elif kind == "compacted":
            self.compacted(self._origin(at), text_of(record["payload"].get("message")))
        else:
            self._item(record["payload"] if kind == "response_item" else record, at)

    def _item(self, item: Record, at: int | None) -> None:
        match kind := item.get("type"):
            case "message":
                self._message(item, at)
            case "agent_message":
                self.say(self._origin(at), "system", content_text(item.get("content")), "notice")
            case "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call":
                self._call(item, at)
            case "function_call_output" | "custom_tool_call_output":
                output, error, rejected = outcome_of(item.get("output"))
                self.result(str(item.get("call_id")), output, at, error=error, rejected=rejected)
            case _ if kind not in _BOOKKEEPING:
                raise unknown("record type", kind)

    def _message(self, item: Record, at: int | None) -> None:
        if item.get("role") == "assistant":
            text = content_text(message_blocks(item.get("content")))
            self.reply(self._origin(at))
            self.write(text)
        elif item.get("role") == "user":
            origin = self._origin(at)
            if saying := prompt_of([block_text(block) for block in message_blocks(item.get("content"))]):
                self.say(origin, *saying)

    def _call(self, item: Record, at: int | None) -> None:
        self.reply_to_hold_call(self._origin(at))
        name = text_of(item.get("name")) or item["type"].removesuffix("_call")
        if namespace := text_of(item.get("namespace")):
            name = f"{namespace.rstrip('_')}__{name}" if namespace.startswith("mcp") else name
        arguments = next((item[field] for field in ("arguments", "input", "action") if field in item), None)
        self.call(str(item.get("call_id")), name, parsed_if_json(arguments))

    def _event(self, event: Record, at: int | None) -> None:
        if event.get("type") == "turn_aborted" and event.get("reason") == "interrupted":
            self.say(self._origin(at), "system", "[Interrupted by the user]", "interruption")
        elif event.get("type") == "thread_rolled_back":
            self.ancestry.step_back(int(event.get("num_turns") or 0))
            self.rewind(at)

    def _origin(self, at: int | None) -> Origin:
        """A fork begins with a copy of its original's items, under new times. They keep the keys that they had."""
        turn_id = f"{self._thread}:{self.place_in_time(at)}"
        item = self._record.get("payload", self._record)
        copy = next(self._copied, None)
        if copy and copy[0] == item:
            self.forbid_resuming_here()
            self.latest = copy
        else:
            self._copied = iter(())
            self.latest = item, Origin(f"{HOST}:{turn_id}", turn_id, at or self._started_at)
        return self.latest[1]


def _origins_in(thread: str, fork: Source, depth: int) -> Iterator[tuple[object, Origin]]:
    """The items of another thread's rollout, if it is still there, each with its origin."""
    folders = fork.path.absolute().parents
    root = next((folder for folder in folders[:4] if folder.name == "sessions"), None)
    nearby = root.glob("*/*/*/rollout-*") if root else folders[0].glob("rollout-*")
    path = next((path for path in nearby if thread in path.name and path != fork.path.absolute()), None)
    if path and depth < _DEEPEST_FORK and (glance := _recognise(Preview(path, path))):
        rollout = _Rollout(replace(fork, preview=Preview(path, path), glance=glance), None, depth)
        for record, _ in records_of(path):
            rollout.latest = None
            feed(rollout, record)
            rollout.commands.clear()
            if rollout.latest:
                yield rollout.latest


def _project(source: Source, meta: Record) -> Project | None:
    """The directory may be gone, or hold another repository by now, but Codex noted the remote that it had."""
    remote = normalise_remote(text_of(fields_of(meta.get("git")).get("repository_url")) or "")
    directory = source.glance.directory
    if not remote or not directory or source.projects.named or source.projects.has_remote(directory, remote):
        return source.project
    return Project.of(key=remote, told_by="directory")


def _read(source: Source) -> Iterator[Item]:
    by_path, project = source.project, _project(source, _meta(source.preview) or {})
    directory = source.glance.directory
    is_gone = directory and not source.projects.checkout_at(directory).exists
    if is_gone and by_path and project and project != by_path and not source.resume:
        yield Found(AliasProject.of(former=by_path.key, project=project.key, timestamp=source.glance.started_at))
    yield from read_transcript(source, _Rollout)


CODEX = Reader(HOST, _recognise, _read)
