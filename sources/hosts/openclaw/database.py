"""OpenClaw's `openclaw-agent.sqlite`, whose rows hold the entries that its session files used to."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.sources.hosts.openclaw.entries import Window, WindowEntries
from continuity.sources.hosts.openclaw.profile import DATABASE
from continuity.sources.hosts.openclaw.rows import ARCHIVES, EntryRows
from continuity.sources.hosts.pi.reader import VERSION, entry_key, keys_of
from continuity.sources.parsing.databases import Bookmark, Unit, has_tables, open_database, parsed, read_changed, rows
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import NeedsHistoryError
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_FRESH = ("reset", "rollover")  # a window that was opened for one of these reasons begins empty


def _recognise(preview: Preview) -> Glance | None:
    return Glance() if has_tables(preview, "session_windows", "transcript_events") or _database_of(preview) else None


def _database_of(archive: Preview) -> Path | None:
    """A deleted session becomes a file. Only the database knows its key, and that has the same bytes too."""
    path = archive.path.absolute().parent.parent / DATABASE
    if ".jsonl." not in archive.path.name or not path.is_file():
        return None
    with suppress(OSError, UnicodeError), open_database(path) as db:
        sql = f"SELECT 1 FROM {ARCHIVES} WHERE archive_name = ?"
        return path if db.execute(sql, (archive.path.name,)).fetchone() else None
    return None


@contextmanager
def _opened(source: Source) -> Iterator["_Store"]:
    database = _database_of(source.preview)
    with open_database(database or source.path) as db:
        yield _Store(source, db, source.path.name if database else None)


def _read(source: Source) -> Iterator[Item]:
    with _opened(source) as store:
        yield from read_changed(source, store.units())


def _record_keys(source: Source) -> Iterator[str]:
    with _opened(source) as store:
        yield from store.record_keys()


class _Store:
    """With `archive`, only the session that has a file of that name."""

    def __init__(self, source: Source, db: sqlite3.Connection, archive: str | None) -> None:
        self._source = source
        self._db = db
        self._entries = EntryRows(db, source.path)
        self._windows = sorted((*self._archived_windows(), *rows(db, "SELECT * FROM session_windows")), key=_created)
        self._wanted = [row for row in self._windows if archive in (None, row.get("archive_name"))]
        self._by_id = {row["session_id"]: row for row in self._windows}
        self._by_key: defaultdict[object, list[Record]] = defaultdict(list)
        for row in self._windows:
            self._by_key[row["session_key"]].append(row)
        nodes = rows(db, "SELECT * FROM session_nodes") if "session_nodes" in self._entries.tables else ()
        self._forked_from = {node["session_key"]: node.get("fork_source_session_id") for node in nodes}

    def units(self) -> Iterator[Unit]:
        sql = "SELECT count(*), max(seq), max(created_at) FROM transcript_events WHERE session_id = ?"
        for row in self._wanted:
            extent = self._db.execute(sql, (row["session_id"],)).fetchone()
            signature = repr((*extent, row["session_key"], self._source.projects.exclusions))
            read = partial(self._read_window, row)
            yield Unit(row.get("archive_name") or row["session_id"], signature, read, read)

    def record_keys(self) -> Iterator[str]:
        for row in self._wanted:
            with suppress(sqlite3.DataError):  # which was reported when the window was read
                yield from keys_of(row["session_id"], (fields_of(entry) for _, entry in self._entries.of(row)))

    def _archived_windows(self) -> Iterator[Record]:
        """As rows of `session_windows`. Each counts from its header's time, so that it is read before its copies."""
        sql = f"SELECT session_id, session_key, archive_name, created_at AS deleted_at FROM {ARCHIVES}"
        for row in rows(self._db, sql) if ARCHIVES in self._entries.tables else ():
            yield row | {"created_at": time_of(self._header(row).get("timestamp")) or row["deleted_at"]}

    def _header(self, row: Record) -> Record:
        with suppress(sqlite3.DataError):
            return fields_of(next(self._entries.of(row), ("", ""))[1])
        return {}

    def _read_window(self, row: Record, bookmark: Bookmark | None = None) -> Iterator[Item | Bookmark]:
        directory = text_of(self._header(row).get("cwd"))
        if self._source.projects.excludes(directory):
            return
        ancestors = self._ancestors(row)
        window = Window(str(row["session_id"]), text_of(row["session_key"]), self._spawner(row), ancestors)
        session = window.session(self._source, directory)
        if ancestors and not window.spawned_by and self._is_fork(row, ancestors):
            session = session.model_copy(update={"continues": ancestors[0], "forked": True})
        if not window.spawned_by and not self._source.knows_session(session.id):
            yield from self._split(row, session)

        def place_of(entry: Record) -> list[object]:
            return [entry.get("seq"), entry.get("id"), window.key]

        entries = self._entries.of(row)
        if bookmark:
            entries = self._entries.where(window.session_id, "AND seq >= ? ORDER BY seq", bookmark.place[0])
            first = next(entries, ("", ""))
            if place_of(fields_of(first[1])) != bookmark.place:  # the host has written the session anew
                raise NeedsHistoryError
            entries = chain([first], entries)
        yield from parsed(WindowEntries(self._source, bookmark and bookmark.state, window, session), entries, place_of)

    def _split(self, row: Record, session: Session) -> Iterator[Found]:
        """To delete a chat is to reset it. The host does not say if a rollover was idle or daily, so the clock does."""
        at, last_at = time_of(row["created_at"]), self._source.last_activity(session)
        if last_at is None or at is None:
            return
        deletions = (time_of(each.get("deleted_at")) or 0 for each in self._by_key[row["session_key"]])
        if row.get("reason") == "reset" or any(last_at <= each <= at for each in deletions):
            yield Found(Split.of(session=session, reason="reset", timestamp=at, request_id="start"))
        elif row.get("reason") == "rollover":
            reason = self._source.lifecycle.split_due(last_at, at) or "idle"
            yield Found(Split.of(session=session, reason=reason, timestamp=at, request_id="start"))

    def _ancestors(self, row: Record) -> tuple[str, ...]:
        """The sessions whose entries it may repeat, nearest first. A rewind or a fork copies them, with their ids."""
        entries = (fields_of(entry) for _, entry in self._entries.of(row))
        first = next((entry for entry in entries if fields_of(entry.get("message")).get("role") == "user"), {})
        if row.get("reason") in _FRESH or (time_of(first.get("timestamp")) or _created(row)) >= _created(row):
            return ()
        found = [row["session_id"]]
        while (original := self._original(row)) and original not in found:
            found.append(original)
            row = self._by_id.get(original) or {"session_key": None}
        if "archive_name" in row:  # its links went when it was deleted
            found += self._begun_with(first, row)
        elif spawner := self._spawner(row):  # a subagent may be given the conversation so far
            found += [spawner.session_id, *self._begun_with(first, row)]
        return tuple(dict.fromkeys(found))[1:]

    def _original(self, row: Record) -> str | None:
        if "archive_name" in row:
            return None
        return text_of(row.get("previous_session_id")) or text_of(self._forked_from.get(row["session_key"]))

    def _begun_with(self, first: Record, row: Record) -> list[str]:
        """The earlier sessions of each key under which the log has that entry, latest first."""
        earlier = [each for each in reversed(self._windows) if _created(each) <= _created(row) and each is not row]
        holders = (each for each in earlier if self._source.knows(entry_key(each["session_id"], str(first.get("id")))))
        keys = {each["session_key"] for each in holders}
        keys |= {row["session_key"]} if keys else set()
        return [each["session_id"] for each in earlier if each["session_key"] in keys]

    def _is_fork(self, row: Record, ancestors: tuple[str, ...]) -> bool:
        """The host states no `reason` for one."""
        return bool(self._by_id.get(ancestors[0], {}).get("session_key") != row["session_key"])

    def _spawner(self, row: Record) -> Window | None:
        key = text_of(row.get("spawned_by")) or text_of(row.get("parent_session_key"))
        if not key or ":subagent:" not in str(row["session_key"]):
            return None
        parent = next((each for each in reversed(self._by_key[key]) if _created(each) <= _created(row)), row)
        return Window(parent["session_id"], key)


def _created(window: Record) -> int:
    return time_of(window["created_at"]) or 0


OPENCLAW_STORE = Reader("openclaw-store", _recognise, _read, VERSION, _record_keys)
