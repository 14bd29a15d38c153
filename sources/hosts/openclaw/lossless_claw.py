"""Lossless Claw's `lcm.db`, of any age. A session key is a family, and each of its conversations a segment."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC
from functools import partial
from heapq import merge
from itertools import islice

from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.commands.state import SessionHead, SpansHead
from continuity.events.times import MINUTE
from continuity.events.types import SplitReason
from continuity.sources.hosts.openclaw.entries import Window, WindowEntries
from continuity.sources.hosts.openclaw.profile import HOST, PLUGIN
from continuity.sources.hosts.openclaw.text import speaker_of
from continuity.sources.hosts.pi.reader import VERSION, entry_key
from continuity.sources.parsing.databases import (
    Bookmark,
    Unit,
    has_tables,
    open_database,
    parsed,
    read_changed,
    rows,
    tables_of,
)
from continuity.sources.parsing.json_lines import Record, parsed_if_json
from continuity.sources.parsing.turn_builder import Origin
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_EXPIRIES = ("session-end", "rollover-fallback", "cron-rotation")
_DELIBERATE = ("manual-reset", "session-deleted")


def _recognise(preview: Preview) -> Glance | None:
    if not has_tables(preview, "conversations", "messages"):
        return None
    with open_database(preview.path) as db:
        columns = {column["name"] for column in rows(db, "PRAGMA table_info(conversations)")}
    return Glance() if {"conversation_id", "session_id"} <= columns else None


def _read(source: Source) -> Iterator[Item]:
    with open_database(source.path) as db:
        yield from read_changed(source, _Database(source, db).units())


class _Database:
    def __init__(self, source: Source, db: sqlite3.Connection) -> None:
        self._source = source
        self._db = db
        self._tables = tables_of(db)

    def units(self) -> Iterator[Unit]:
        conversations = sorted(
            rows(self._db, "SELECT * FROM conversations ORDER BY conversation_id"), key=lambda row: _created(row) or 0
        )
        # A row from before there were keys joins the family under which its session went on.
        keys = {row["session_id"]: key for row in conversations if (key := _key(row))}
        latest: dict[str, Record] = {}
        for row in conversations:
            key = _key(row) or keys.get(row["session_id"])
            previous, latest[key or row["session_id"]] = latest.get(key or row["session_id"]), row
            signature = repr((key, row["session_id"], _created(row), *self._extent(row["conversation_id"])))
            yield Unit(str(row["conversation_id"]), signature, partial(self._read_conversation, row, key, previous))

    def _extent(self, conversation_id: int) -> Iterator[object]:
        for table in sorted({"messages", "summaries"} & self._tables):
            sql = f"SELECT count(*), max(created_at) FROM {table} WHERE conversation_id = ?"
            yield from self._db.execute(sql, (conversation_id,)).fetchone()

    def _read_conversation(self, row: Record, key: str | None, previous: Record | None) -> Iterator[Item | Bookmark]:
        window = Window(str(row["session_id"]), key)
        session = Session.of(id=window.session_id, key=key, project=self._source.project, host=PLUGIN)
        name = f"{_created(row)}-{row['conversation_id']}"
        first = [entry for _, entry in islice(self._messages(row, name), 1)]
        # A conversation's session id changes in place, so its split is known by its first message.
        is_known = any(self._source.knows(entry["key"]) for entry in first) or _transcript_span(
            self._source, session.id
        )
        if previous and not is_known and not _is_same_segment(row, previous):
            # A message that was read in from an older transcript can be dated before its conversation.
            at = min(filter(None, (_created(row), *(entry["timestamp"] for entry in first))), default=None)
            reason = self._reason(previous.get("archive_cause"), session, at)
            yield Found(Split.of(session=session, reason=reason, timestamp=at, request_id=name))
        entries = merge(
            self._messages(row, name), self._summaries(row, name), key=lambda each: each[1]["timestamp"] or 0
        )
        yield from parsed(_Messages(self._source, None, window, session), entries)

    def _reason(self, cause: object, session: Session, at: int | None) -> SplitReason:
        """Idle and daily are archived under one cause, so the clock tells them apart."""
        if cause in _DELIBERATE:
            return "reset"
        last_at = self._source.last_activity(session)
        due = self._source.lifecycle.split_due(last_at, at) if last_at and at else None
        return due or ("idle" if cause in _EXPIRIES else "reset")

    def _messages(self, conversation: Record, name: str) -> Iterator[tuple[str, Record]]:
        """As the entries of a session file, which is what they were made from."""
        sql = "SELECT * FROM messages WHERE conversation_id = ? ORDER BY seq"
        for row in rows(self._db, sql, conversation["conversation_id"]):
            parts = self._parts(row["message_id"])
            if key := self._message_key(row, parts, str(conversation["session_id"]), name):
                entry = {"type": "message", "key": key, "timestamp": _created(row), "message": _message(row, parts)}
                yield f"message {row['message_id']}", entry

    def _message_key(self, row: Record, parts: list[Record], latest_session: str, name: str) -> str | None:
        """The key that OpenClaw's transcript gives it where that is sure. None if it was stored from there."""
        own_key = f"lcm:{name}:{row['message_id']}"
        if self._source.knows(own_key):
            return own_key
        written_in = text_of(parts[0].get("session_id")) if parts else None
        if entry_id := text_of(row.get("transcript_entry_id")):
            shared_key = entry_key(written_in or latest_session, entry_id)
            if not self._source.knows(shared_key):
                return shared_key if written_in else own_key
            # A transcript tells more of a turn, so this is no new reading of that.
            return None if _transcript_span(self._source, written_in or latest_session) else shared_key
        return None if _is_in_transcript(self._source, written_in or latest_session, _created(row)) else own_key

    def _parts(self, message_id: int) -> list[Record]:
        sql = "SELECT * FROM message_parts WHERE message_id = ? ORDER BY ordinal"
        return list(rows(self._db, sql, message_id)) if "message_parts" in self._tables else []

    def _summaries(self, conversation: Record, name: str) -> Iterator[tuple[str, Record]]:
        """A condensed summary only sums up others."""
        sql = "SELECT * FROM summaries WHERE conversation_id = ? AND kind = 'leaf' ORDER BY created_at"
        for row in rows(self._db, sql, conversation["conversation_id"]) if "summaries" in self._tables else ():
            key = f"lcm:{name}:{row['summary_id']}"
            entry = {"type": "compaction", "key": key, "timestamp": _created(row), "summary": row["content"]}
            yield f"summary {row['summary_id']}", entry


class _Messages(WindowEntries):
    def origin_of(self, entry: Record) -> Origin:
        return Origin(entry["key"], entry["key"].partition(":")[2], entry["timestamp"])


def _message(row: Record, parts: list[Record]) -> Record:
    details = fields_of(parsed_if_json(parts[0].get("metadata"))) if parts else {}
    speaker = speaker_of(parsed_if_json(row.get("openclaw_sender_metadata")))
    message = {"role": row["role"], "content": row["content"], "senderName": speaker}
    if details.get("source") == "bash-exec":
        return {"role": "bashExecution", "command": details.get("command")}
    if row["role"] == "tool":
        first = parts[0] if parts else {}
        content = row["content"] or first.get("tool_output") or first.get("text_content")
        call_id = first.get("tool_call_id") or details.get("toolCallId")
        return message | {"content": content, "toolCallId": call_id, "isError": details.get("isError")}
    if row["role"] == "assistant" and parts:
        texts = [part.get("text_content") for part in parts if part["part_type"] == "text"]
        has_thoughts = any(part["part_type"] == "reasoning" for part in parts)
        calls = [_call(part) for part in parts if part["part_type"] == "tool" and part.get("tool_name")]
        return message | {"content": [*filter(None, texts or ([] if has_thoughts else [row["content"]])), *calls]}
    return message


def _call(part: Record) -> Record:
    call = {"type": "toolCall", "id": part.get("tool_call_id"), "name": part["tool_name"]}
    return call | {"arguments": part.get("tool_input"), "output": part.get("tool_output")}


def _is_in_transcript(source: Source, session_id: str, at: int | None) -> bool:
    """Whether OpenClaw's own record of that moment is in the log. An old row has no entry id to tell by."""
    span = _transcript_span(source, session_id)
    return span is not None and at is not None and span[0] - MINUTE <= at <= span[1] + MINUTE


def _transcript_span(source: Source, session_id: str) -> tuple[int, int] | None:
    head, entered = source.state.get(SessionHead, session_id), source.state.get(SpansHead, session_id)
    if head and head.host == HOST and head.last_at and entered:
        return entered.spans[0][0], head.last_at
    return None


def _is_same_segment(row: Record, previous: Record) -> bool:
    return bool(row.get("segment_key")) and row["segment_key"] == previous.get("segment_key")


def _key(row: Record) -> str | None:
    return text_of(row.get("session_key")) or text_of(row.get("family_key"))


def _created(row: Record) -> int | None:
    """SQLite writes UTC without saying so."""
    return time_of(row.get("created_at"), UTC)


LOSSLESS_CLAW = Reader(PLUGIN, _recognise, _read, VERSION)
