"""Codex CLI rollouts: bare items, envelopes, and the paginated form."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.identity import Session
from continuity.commands.projects.aliases import AliasProject
from continuity.commands.projects.git import normalise_remote
from continuity.commands.projects.project import Project
from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.sources.hosts.codex.calls import Call, OpenCalls
from continuity.sources.hosts.codex.profile import HOST
from continuity.sources.hosts.codex.rollouts import file_with_id, files_of, follows_rewind, rollouts_near
from continuity.sources.hosts.codex.text import (
    Answer,
    agent_text,
    answers_in_prompt,
    answers_in_result,
    goal_in_reminder,
    omits_goal,
    prompt_of,
)
from continuity.sources.parsing.blocks import block_text, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record, parsed_if_json, records_of
from continuity.sources.parsing.transcripts import NeedsHistoryError, feed, read_transcript, unknown
from continuity.sources.parsing.turn_builder import INTERRUPTED, Origin, TurnBuilder
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_BOOKKEEPING = {
    "session_meta", "turn_context", "world_state", "inter_agent_communication_metadata", "reasoning",
    "ghost_snapshot", "compaction", "compaction_summary", "tool_search_call", "tool_search_output",
    "image_generation_call", "additional_tools", "token_usage_record",
}  # fmt: skip
_OWN_ERRANDS = ("guardian", "guardian_review", "compact", "memory_consolidation")
_DEEPEST_FORK = 32
_CWD = lazy_pattern(r"<cwd>([^<]+)</cwd>|Current working directory: (.+)")
_THREAD_ID = lazy_pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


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
        if meta.get("session_id") not in (None, self._thread):  # the person's thread, also for a subagent's subagent
            parent = meta["session_id"]
        session_id = (self.agent and text_of(parent)) or self._thread
        original = text_of(meta.get("forked_from_id"))
        forked_from = None if self.agent else original
        self._copied = _origins_in(original, source, depth + 1) if original and not self.resumed else iter(())
        self._own_from = meta.get("subagent_history_start_ordinal")
        self._calls_open = OpenCalls()
        self._omitted_goal: Origin | None = None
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
        if not (self.resumed or self.agent or depth) and (meta.get("history_base") or follows_rewind(source.path)):
            self._take_up_history(source)

    def _take_up_history(self, source: Source) -> None:
        """A rewind or a fork starts a file that points into an earlier one. A rewind abandons what came after."""
        history = _History(source)
        kept = history.inherited_by(source.path)
        if kept:
            self.ancestry.add(kept[-1])
        files = files_of(self._thread, history.rollouts)
        earlier = list(takewhile(lambda path: path.name != source.path.name, files))
        if kept is not None and earlier:
            # A fork that is rewound past its start takes nothing from the thread that it was forked from.
            own = (key for key in history.turns_through(earlier[-1]) if key.startswith(f"{HOST}:{self._thread}:"))
            if left_behind := list(filterfalse(set(kept).__contains__, own)):
                at = time_of(source.preview.records[0].get("timestamp"))
                self.send(AbandonTurns.of(source_keys=left_behind, timestamp=at))

    def feed(self, record: Record) -> None:
        kind, at = record.get("type"), time_of(record.get("timestamp"))
        if kind is None or kind in _BOOKKEEPING:
            return
        self.enter()
        if self._calls_open.held or self._omitted_goal:
            self.forbid_resuming_here()
        self._record = record
        if kind == "event_msg":
            self._event(record["payload"], at)
        elif kind == "compacted":
            self.compacted(self._origin(at), text_of(record["payload"].get("message")))
        else:
            self._item(record["payload"] if kind == "response_item" else record, at)
        if isinstance(self._own_from, int) and record.get("ordinal", self._own_from) < self._own_from:
            # A subagent's copy of its parent's history. It is read all the same, since later keys count its records.
            self.finish()
            self.commands.clear()
            self.resume_here = None

    def _item(self, item: Record, at: int | None) -> None:
        match kind := item.get("type"):
            case "message":
                self._message(item, at)
            case "agent_message":
                is_task = self.agent and content_text(item.get("content")).startswith("Message Type: NEW_TASK")
                self.say(self._origin(at), "system", agent_text(item), "delegation" if is_task else "notice")
            case "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call":
                self._call(item, at)
            case "function_call_output" | "custom_tool_call_output":
                self._result(str(item.get("call_id")), item.get("output"), at)
            case _ if kind not in _BOOKKEEPING:
                raise unknown("record type", kind)

    def _message(self, item: Record, at: int | None) -> None:
        if item.get("role") == "assistant":
            text = content_text(message_blocks(item.get("content")))
            origin = self._origin(at)
            if not fields_of(self._record.get("metadata")).get("compaction_output"):  # `compacted` has it too
                self.reply(origin)
                self.write(text)
        elif item.get("role") == "user":
            origin = self._origin(at)
            saying = prompt_of(item)
            if saying and (answers := answers_in_prompt(saying.text)):
                self._answers(origin, answers)
            elif saying:
                self.say(origin, *saying)
            elif omits_goal(item):
                self._omitted_goal = origin
            else:
                self._goal(goal_in_reminder(item))
        elif item.get("role") not in ("developer", "system"):
            raise unknown("role", item.get("role"))

    def _goal(self, objective: str | None) -> None:
        """Store a long goal from the next record that has it whole."""
        if self._omitted_goal and objective:
            self.say(self._omitted_goal, "user", objective)
            self._omitted_goal = None

    def _answers(self, origin: Origin, answers: list[Answer]) -> None:
        for number, (question, answer) in enumerate(answers):
            self.say(_part_of(origin, f"a{number}") if number else origin, "user", answer, "answer", about=question)

    def _call(self, item: Record, at: int | None) -> None:
        self.reply_to_hold_call(origin := self._origin(at))
        name = text_of(item.get("name")) or item["type"].removesuffix("_call")
        if namespace := text_of(item.get("namespace")):
            name = f"{namespace.rstrip('_')}__{name}" if namespace.startswith("mcp") else name
        arguments = next((item[field] for field in ("arguments", "input", "action") if field in item), None)
        call_id, call = str(item.get("call_id")), Call(name, parsed_if_json(arguments), origin)
        self.call(call_id, name, call.arguments)
        self._calls_open.by_id[call_id] = call

    def _result(self, call_id: str, result: object, at: int | None) -> None:
        call = self._calls_open.by_id.get(call_id)
        if call is None:
            if self.resumed:
                raise NeedsHistoryError
            return
        output, error, rejected, actions = self._calls_open.close(call_id, result)
        self.result(call_id, output, at, error=error, rejected=rejected, actions=actions)
        if call.name == "request_user_input":
            origin = _part_of(call.origin, "answer")._replace(at=at or call.origin.at)
            self.forbid_resuming_here()
            self._answers(origin, answers_in_result(call.arguments, output))

    def _event(self, event: Record, at: int | None) -> None:
        if event.get("type") == "turn_aborted" and event.get("reason") == "interrupted":
            origin = self._origin(at)
            if not self.agent:  # a subagent is stopped by its parent
                self.say(origin, "system", INTERRUPTED, "interruption")
        elif event.get("type") == "thread_rolled_back":
            self.ancestry.step_back(int(event.get("num_turns") or 0))
            self.rewind(at)
        elif event.get("type") == "thread_goal_updated":
            self._goal(text_of(fields_of(event.get("goal")).get("objective")))
        else:
            self._calls_open.see(fields_of(event.get("item")) if event.get("type") == "item_completed" else event)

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


def _part_of(origin: Origin, part: str) -> Origin:
    return Origin(f"{origin.source_key}:{part}", f"{origin.turn_id}:{part}", origin.at)


def _replay(path: Path, source: Source, depth: int) -> Iterator[tuple[_Rollout, Record, int]]:
    """Read another rollout and store nothing. Yields the parser after each record, with the record and its end."""
    preview = Preview(path, path)
    if depth < _DEEPEST_FORK and (glance := _recognise(preview)):
        rollout = _Rollout(replace(source, preview=preview, glance=glance), None, depth)
        for record, end in records_of(path):
            rollout.latest = None
            feed(rollout, record)
            yield rollout, record, end
            rollout.commands.clear()


def _origins_in(thread: str, fork: Source, depth: int) -> Iterator[tuple[object, Origin]]:
    """The items of another thread's rollout, if it is still there, each with its origin."""
    nearby = rollouts_near(fork.path)
    if path := next((path for path in nearby if thread in path.name and path != fork.path.absolute()), None):
        yield from (rollout.latest for rollout, _, _ in _replay(path, fork, depth) if rollout.latest)


class _Place(NamedTuple):
    """Where in its file a turn begins."""

    ordinal: object
    end: int

    def is_within(self, base: Record) -> bool:
        ordinal, offset = base.get("end_ordinal_exclusive"), base.get("end_byte_offset")
        if isinstance(self.ordinal, int) and isinstance(ordinal, int):
            return self.ordinal < ordinal
        return not isinstance(offset, int) or self.end <= offset


class _History:
    """Follows `history_base` from file to file, and gives the source keys of the turns on the way."""

    def __init__(self, source: Source) -> None:
        self.rollouts = rollouts_near(source.path)
        self._source = source
        self._places: dict[Path, dict[str, _Place]] = {}

    def turns_through(self, path: Path) -> list[str]:
        return [*(self.inherited_by(path) or ()), *self._turns_in(path)]

    def inherited_by(self, path: Path) -> list[str] | None:
        """None if a file on the way is missing, since then nothing tells what was kept."""
        keys: list[str] = []
        seen = {path.name}
        while base := fields_of((_meta(Preview(path, path)) or {}).get("history_base")):
            earlier = file_with_id(str(base.get("thread_id")), self.rollouts)
            if earlier is None or earlier.name in seen:
                return None
            seen.add((path := earlier).name)
            keys[:0] = [key for key, place in self._turns_in(path).items() if place.is_within(base)]
        return keys

    def _turns_in(self, path: Path) -> dict[str, _Place]:
        if path not in self._places:
            places = self._places[path] = {}
            for rollout, record, end in _replay(path, self._source, 1):
                delivered = (command.source_key for command in rollout.commands if isinstance(command, RecordTurn))
                for key in filter(None, (*delivered, rollout.ancestry.tip)):  # the tip may be a reply that is open
                    places.setdefault(key, _Place(record.get("ordinal"), end))
        return self._places[path]


def _project(source: Source, meta: Record) -> Project | None:
    """The directory may be gone, or hold another repository by now, but Codex noted the remote that it had."""
    remote = normalise_remote(text_of(fields_of(meta.get("git")).get("repository_url")) or "")
    directory = source.glance.directory
    if not remote or not directory or source.projects.named or source.projects.has_remote(directory, remote):
        return source.project
    return Project.of(key=remote, told_by="directory")


def _is_own_errand(meta: Record) -> bool:
    """Whether Codex ran this thread for itself. Such a thread only retells the person's conversation."""
    source = fields_of(meta.get("source"))
    subagent = source.get("subagent")
    kinds = (meta.get("thread_source"), subagent, fields_of(subagent).get("other"), source.get("internal"))
    return any(kind in _OWN_ERRANDS for kind in kinds)


def _read(source: Source) -> Iterator[Item]:
    meta = _meta(source.preview) or {}
    if _is_own_errand(meta):
        return
    by_path, project = source.project, _project(source, meta)
    directory = source.glance.directory
    is_gone = directory and not source.projects.checkout_at(directory).exists
    if is_gone and by_path and project and project != by_path and not source.resume:
        yield Found(AliasProject.of(former=by_path.key, project=project.key, timestamp=source.glance.started_at))
    yield from read_transcript(source, _Rollout)


CODEX = Reader(HOST, _recognise, _read, version=2)
