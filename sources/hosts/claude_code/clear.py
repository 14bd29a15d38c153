"""How Claude Code's transcripts begin and end, and so which session a `/clear` came from. The host does not say."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from continuity.events.times import HOUR
from continuity.sources.parsing.json_lines import Record, records_from_end, records_of
from continuity.sources.reader import text_of, time_of

_LONGEST_PAUSE = 4 * HOUR


class _Span(NamedTuple):
    session_id: str
    directory: str | None
    started_at: int
    ended_at: int
    follows_clear: bool


def first_message(path: Path) -> Record:
    """Meta records are passed over: a caveat can be days older than its session."""
    return next((record for record, _ in records_of(path) if _is_message(record)), {})


def session_cleared_at(at: int, transcript: Path, directory: str | None) -> str | None:
    """The session that had lately fallen silent in that directory, if there is just one."""
    silent = [
        span
        for span in _spans_beside(transcript, at - _LONGEST_PAUSE)
        if span.directory == directory and at - _LONGEST_PAUSE <= span.ended_at <= at
    ]
    open_ended: list[_Span] = []
    for span in sorted(silent, key=lambda span: span.started_at):
        # Each earlier /clear has used up one of them.
        earlier = [other for other in open_ended if other.ended_at <= span.started_at]
        if span.follows_clear and len(earlier) == 1:
            open_ended.remove(earlier[0])
        open_ended.append(span)
    return open_ended[0].session_id if len(open_ended) == 1 else None


def _spans_beside(transcript: Path, since: int) -> list[_Span]:
    spans = []
    for path in transcript.parent.glob("*.jsonl"):
        if path != transcript and not path.name.startswith("agent-"):
            with suppress(OSError):
                status = path.stat()
                if status.st_mtime * 1000 >= since and (span := _span(path, status.st_size, status.st_mtime_ns)):
                    spans.append(span)
    return spans


@lru_cache(maxsize=4096)
def _span(path: Path, size: int, modified: int) -> _Span | None:
    """The size and the time are only the cache's key."""
    first = first_message(path)
    session_id, started_at = text_of(first.get("sessionId")), time_of(first.get("timestamp"))
    if not session_id or started_at is None or first.get("isSidechain"):
        return None
    follows_clear = "<command-name>/clear<" in str(first.get("message"))
    last = next(filter(_is_message, records_from_end(path)), first)
    return _Span(session_id, first.get("cwd"), started_at, time_of(last.get("timestamp")) or started_at, follows_clear)


def _is_message(record: Record) -> bool:
    return record.get("type") in ("user", "assistant") and not record.get("isMeta")
