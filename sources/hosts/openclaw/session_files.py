"""OpenClaw's session files: pi's format, with the keys in a `sessions.json` beside them and resets in their names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from json import JSONDecodeError
from pathlib import Path
from typing import Any, NamedTuple

from continuity.analysis.text.documents import LimitError, parse_json
from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.commands.state import SessionHead
from continuity.events.times import MINUTE
from continuity.sources.cursors import Stamp
from continuity.sources.hosts.openclaw.profile import HOST, SESSION_INDEX
from continuity.sources.hosts.openclaw.text import inbound_of
from continuity.sources.hosts.pi.reader import Entries, ancestors_of, glance_at, header_of
from continuity.sources.parsing.blocks import content_text
from continuity.sources.parsing.json_lines import Record, read_source
from continuity.sources.parsing.transcripts import read_transcript
from continuity.sources.reader import Counted, Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_RESET_ARCHIVE = re.compile(r"\.jsonl\.reset\.(\d{4}-\d\d-\d\dT\d\d)[-:](\d\d)[-:](\d\d(?:\.\d{3})?)")
_BARE_RESET = b"A new session was started via /new or /reset"


class Window(NamedTuple):
    """One runtime session under a key."""

    session_id: str
    key: str | None = None
    spawned_by: "Window | None" = None
    ancestors: tuple[str, ...] = ()

    def session(self, source: Source, directory: str | None) -> Session:
        """A subagent's turns belong to the session that spawned it."""
        owner = self.spawned_by or self
        joins_parent = self.spawned_by and source.knows_session(owner.session_id)
        project = None if joins_parent else source.projects.at(directory, source.state)
        return Session.of(id=owner.session_id, key=owner.key, project=project, host=HOST, directory=directory)


class WindowEntries(Entries):
    def __init__(self, source: Source, state: Any, window: Window, session: Session) -> None:
        super().__init__(source, state, session, (window.session_id, *window.ancestors))
        # A key is `cron:<job>` or `agent:<agent>:cron:<job>`, and likewise for the others.
        purpose = re.sub(r"^agent:[^:]*:", "", window.key or "").partition(":")[0]
        self.agent = window.session_id if purpose == "subagent" else None
        if purpose in ("cron", "hook"):
            self.automation = "heartbeat" if purpose == "cron" else "notice"


class _Folder(NamedTuple):
    keys: dict[str, str]  # by session id
    entries: dict[str, Record]  # by key
    reset_from: dict[str, str]  # by session id, the session that was archived as it began
    limit: str | None  # the one that kept the index from being read

    def window(self, session_id: str, ancestors: tuple[str, ...]) -> Window:
        key = self.keys.get(session_id)
        parent_key = text_of(self.entries.get(key or "", {}).get("spawnedBy"))
        parent_id = text_of(self.entries.get(parent_key or "", {}).get("sessionId")) or session_id
        is_subagent = parent_key and ":subagent:" in (key or "")
        return Window(session_id, key, Window(parent_id, parent_key) if is_subagent else None, ancestors)


def _recognise(preview: Preview) -> Glance | None:
    path = preview.path.absolute()
    is_openclaw = (
        (path.parent / SESSION_INDEX).exists()
        or path.match("agents/*/sessions/*")
        or any(part in path.name for part in (".jsonl.reset.", ".jsonl.deleted."))
        or any(str(record.get("customType")).startswith(HOST) for record in preview.records)
    )
    glance = glance_at(preview)
    return glance if glance and (is_openclaw or any(map(_names_a_sender, preview.records))) else None


def _names_a_sender(entry: Record) -> bool:
    """A message from a channel gives a file away, wherever it has been copied to."""
    message = fields_of(entry.get("message"))
    if message.get("role") != "user":
        return False
    with suppress(ValueError):
        return bool(text_of(message.get("senderName")) or inbound_of(content_text(message.get("content"))).speaker)
    return False


def _read(source: Source) -> Iterator[Item]:
    index = source.path.parent / SESSION_INDEX
    folder = _folder(index, Stamp.of(index) if index.exists() else None, source.path.parent.stat().st_mtime_ns)
    if folder.limit:
        yield Counted(note=f"read without its key, since {SESSION_INDEX} cannot be read ({folder.limit})")
    session_id = (header_of(source.preview) or {})["id"]
    window = folder.window(session_id, ancestors_of(source.preview))
    session = window.session(source, source.glance.directory)
    if predecessor := folder.reset_from.get(session_id):
        session = session.model_copy(update={"continues": predecessor})
    if not source.knows_session(session.id) and _follows_reset(source, predecessor):
        yield Found(Split.of(session=session, reason="reset", timestamp=source.glance.started_at, request_id="start"))
    yield from read_transcript(source, lambda source, state: WindowEntries(source, state, window, session))


def _follows_reset(source: Source, predecessor: str | None) -> bool:
    """An expiry archives a session just as a reset does, and is left for the clock to record."""
    head = source.state.get(SessionHead, predecessor)
    if not head or head.last_at is None or source.glance.started_at is None:
        return False
    return _BARE_RESET in source.preview.head or not source.lifecycle.split_due(head.last_at, source.glance.started_at)


@lru_cache(maxsize=8)
def _folder(index_path: Path, index_stamp: Stamp | None, folder_modified: int) -> _Folder:
    try:
        index, limit = _index(index_path), None
    except LimitError as error:
        index, limit = {}, str(error)
    keys = {}
    for key, entry in index.items():
        formers = entry.get("usageFamilySessionIds")
        for session_id in (entry.get("sessionId"), *(formers if isinstance(formers, list) else ())):
            if isinstance(session_id, str):
                keys[session_id] = key
    reset_from = {}
    for archived, successor in _resets(index_path.parent, index):
        reset_from[successor] = archived
        if successor in keys:
            keys.setdefault(archived, keys[successor])
    return _Folder(keys, index, reset_from, limit)


def _index(path: Path) -> dict[str, Record]:
    """Without it the sessions have no key yet, and are adopted once it can be read."""
    try:
        return {key: fields_of(entry) for key, entry in fields_of(parse_json(read_source(path))).items()}
    except (OSError, JSONDecodeError):
        return {}


def _resets(folder: Path, index: dict[str, Record]) -> Iterator[tuple[str, str]]:
    """Each archived session with the one that took its place, newest first. An archive does not name its key."""
    paths = list(folder.glob("*.jsonl*"))
    archives = {path: stamp for path in paths if (stamp := _RESET_ARCHIVE.search(path.name))}
    starts = dict(_starts(paths)) if archives else {}
    latest = text_of(next(iter(index.values())).get("sessionId")) if len(index) == 1 else None
    for path, stamp in sorted(archives.items(), key=lambda archive: archive[1].groups(), reverse=True):
        at = time_of(f"{':'.join(stamp.groups())}Z")
        if path in starts and at is not None:
            archived = starts[path][0]
            begun = {other for other, start in starts.values() if other != archived and abs(start - at) <= MINUTE}
            # Under a single key, each archive can only have led to the next.
            successor = latest or (begun.pop() if len(begun) == 1 else None)
            if successor and successor != archived:
                yield archived, successor
            latest = latest and archived


def _starts(paths: list[Path]) -> Iterator[tuple[Path, tuple[str, int]]]:
    for path in paths:
        with suppress(OSError):
            if header := header_of(Preview(path, path)):
                yield path, (header["id"], time_of(header.get("timestamp")) or 0)


OPENCLAW = Reader(HOST, _recognise, _read)
