"""OpenClaw's `openclaw-agent.sqlite`, whose rows hold the entries that its session files used to."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path

from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.sources.hosts.openclaw.entries import Window, WindowEntries
from continuity.sources.hosts.openclaw.profile import DATABASE
from continuity.sources.hosts.pi.reader import VERSION, entry_key, keys_of
from continuity.sources.parsing.archives import Allowance, unpacked
from continuity.sources.parsing.databases import Unit, has_tables, open_database, parsed, read_changed, rows, tables_of
from continuity.sources.parsing.json_lines import Record, is_blank, lines_of, open_source, parse_line
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

# A window opened for one of these reasons begins empty. Any other that follows one may begin with a copy of that.
_FRESH = ("reset", "rollover")
_ARCHIVES = "session_transcript_archives"


def _recognise(preview: Preview) -> Glance | None:
    return Glance() if has_tables(preview, "session_windows", "transcript_events") or _database_of(preview) else None


def _database_of(archive: Preview) -> Path | None:
    """A deleted session becomes a file, whose key and origin only the database knows. That also has the file's bytes."""
    path = archive.path.absolute().parent.parent / DATABASE
    if ".jsonl." not in archive.path.name or not path.is_file():
        return None
    with suppress(OSError, UnicodeError), open_database(path) as db:
        sql = f"SELECT 1 FROM {_ARCHIVES} WHERE archive_name = ?"
        return path if db.execute(sql, (archive.path.name,)).fetchone() else None
    return None


def _read(source: Source) -> Iterator[Item]:
    database = _database_of(source.preview)
    with open_database(database or source.path) as db:
        yield from read_changed(source, _Store(source, db, source.path.name if database else None).units())


def _record_keys(source: Source) -> Iterator[str]:
    database = _database_of(source.preview)
    with open_database(database or source.path) as db:
        yield from _Store(source, db, source.path.name if database else None).record_keys()


class _Store:
    """With `archive`, only the session that has a file of that name."""

    def __init__(self, source: Source, db: sqlite3.Connection, archive: str | None) -> None:
        self._source = source
        self._db = db
        self._tables = tables_of(db)
        (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        self._allowance = Allowance(size)
        windows = sorted((*self._archived_windows(), *rows(db, "SELECT * FROM session_windows")), key=_created)
        self._windows = {row["session_id"]: row for row in windows}
        self._wanted = [row for row in windows if archive in (None, row.get("archive_name"))]
        nodes = rows(db, "SELECT * FROM session_nodes") if "session_nodes" in self._tables else ()
        self._forked_from = {node["session_key"]: node.get("fork_source_session_id") for node in nodes}

    def units(self) -> Iterator[Unit]:
        sql = "SELECT count(*), max(seq), max(created_at) FROM transcript_events WHERE session_id = ?"
        for row in self._wanted:
            extent = self._db.execute(sql, (row["session_id"],)).fetchone()
            signature = repr((*extent, row["session_key"], self._source.projects.exclusions))
            yield Unit(row.get("archive_name") or row["session_id"], signature, partial(self._read_window, row))

    def record_keys(self) -> Iterator[str]:
        for row in self._wanted:
            with suppress(sqlite3.DataError):  # which was reported when the window was read
                yield from keys_of(row["session_id"], (fields_of(entry) for _, entry in self._all_entries(row)))

    def _archived_windows(self) -> Iterator[Record]:
        """As rows of `session_windows`. Each counts from its header's time, so that it is read before its copies."""
        sql = f"SELECT session_id, session_key, archive_name, created_at FROM {_ARCHIVES}"
        for row in rows(self._db, sql) if _ARCHIVES in self._tables else ():
            with suppress(sqlite3.DataError):
                _, header = next(self._all_entries(row), ("", ""))
                row["created_at"] = time_of(fields_of(header).get("timestamp")) or row["created_at"]
            yield row

    def _read_window(self, row: Record) -> Iterator[Item]:
        entries = self._all_entries(row)
        first = next(entries, None)
        directory = text_of(fields_of(first and first[1]).get("cwd"))
        if self._source.projects.excludes(directory):
            return
        ancestors = self._ancestors(row)
        window = Window(str(row["session_id"]), text_of(row["session_key"]), self._spawner(row), ancestors)
        session = window.session(self._source, directory)
        if self._is_fork(row) and not window.spawned_by:
            session = session.model_copy(update={"continues": self._original(row), "forked": True})
        if row.get("reason") in _FRESH and not window.spawned_by and not self._source.knows_session(session.id):
            yield from self._split(row, session)
        parser = WindowEntries(self._source, None, window, session)
        yield from parsed(parser, chain([first] if first else [], entries))

    def _split(self, row: Record, session: Session) -> Iterator[Found]:
        """The host does not record whether a rollover was idle or daily, so the clock decides."""
        at = time_of(row["created_at"])
        last_at = self._source.last_activity(session)
        if last_at is not None and at is not None:
            expiry = self._source.lifecycle.split_due(last_at, at) or "idle"
            reason = "reset" if row["reason"] == "reset" else expiry
            yield Found(Split.of(session=session, reason=reason, timestamp=at, request_id="start"))

    def _original(self, row: Record) -> str | None:
        """The session whose entries this one may begin with. A rewind and a fork state no `reason`."""
        if row.get("reason") in _FRESH:
            return None
        return text_of(row.get("previous_session_id")) or text_of(self._forked_from.get(row["session_key"]))

    def _is_fork(self, row: Record) -> bool:
        return bool(self._original(row)) and (row.get("reason") == "fork" or not row.get("previous_session_id"))

    def _ancestors(self, row: Record) -> tuple[str, ...]:
        """The links go when a session is deleted, so there any earlier session may be one."""
        found: list[str] = []
        while "archive_name" not in row and (original := self._original(row)) and original not in found:
            found.append(original)
            row = self._windows.get(original) or {"session_key": None}
        if "archive_name" in row:
            found += self._begun_alike(row)
        elif spawner := self._spawner(row):  # a subagent may be given the conversation so far
            found.append(spawner.session_id)
        return tuple(dict.fromkeys(found))

    def _begun_alike(self, row: Record) -> list[str]:
        """The earlier sessions under which the log has this one's first message, latest first."""
        entries = (fields_of(entry) for _, entry in self._all_entries(row))
        first = next((entry for entry in entries if fields_of(entry.get("message")).get("role") == "user"), {})
        earlier = [each for each in reversed(self._windows.values()) if _created(each) <= _created(row)]
        holders = (each for each in earlier if self._source.knows(entry_key(each["session_id"], str(first.get("id")))))
        keys = {row["session_key"], *(each["session_key"] for each in holders)}
        return [each["session_id"] for each in earlier if each["session_key"] in keys and each is not row]

    def _spawner(self, row: Record) -> Window | None:
        key = text_of(row.get("spawned_by")) or text_of(row.get("parent_session_key"))
        if not key or ":subagent:" not in str(row["session_key"]):
            return None
        windows = reversed(self._windows.values())
        parent = next((each for each in windows if each["session_key"] == key and _created(each) <= _created(row)), row)
        return Window(parent["session_id"], key)

    def _all_entries(self, row: Record) -> Iterator[tuple[str, Record | str]]:
        if "archive_name" in row:
            return self._archived_entries(row)
        return chain(self._cold_entries(row["session_id"]), self._entries(row["session_id"]))

    def _archived_entries(self, row: Record) -> Iterator[tuple[str, Record | str]]:
        sql = f"SELECT CAST(archive_blob AS BLOB) FROM {_ARCHIVES} WHERE archive_name = ?"
        (blob,) = self._db.execute(sql, (row["archive_name"],)).fetchone() or (b"",)
        try:
            with unpacked(io.BytesIO(blob or b""), self._allowance) as stream:
                for number, line in enumerate(filterfalse(is_blank, lines_of(stream))):
                    event = {"seq": number, "event_json": line.decode("utf-8", "replace")}
                    yield _entry(row["session_id"], event, self._allowance)
        except (OSError, ValueError) as error:
            yield f"session {row['session_id']}", f"its archive cannot be read ({error})"

    def _entries(self, session_id: str) -> Iterator[tuple[str, Record | str]]:
        for row in rows(self._db, "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session_id):
            yield _entry(session_id, row, self._allowance)

    def _cold_entries(self, session_id: str) -> Iterator[tuple[str, Record | str]]:
        """An old session's rows may have been packed into an archive, in the database or in a file."""
        sql = "SELECT * FROM session_transcript_cold_archives WHERE session_id = ?"
        for archive in rows(self._db, sql, session_id) if "session_transcript_cold_archives" in self._tables else ():
            path = self._source.path.parent.parent / "sessions" / "cold" / Path(archive["archive_name"]).name
            blob = archive["archive_blob"]
            try:
                with unpacked(io.BytesIO(blob), self._allowance) if blob else open_source(path) as stream:
                    for line in filterfalse(is_blank, lines_of(stream)):
                        yield from self._cold_entry(session_id, line)
            except (OSError, ValueError) as error:
                yield f"session {session_id}", f"its cold archive cannot be read ({error})"

    def _cold_entry(self, session_id: str, line: bytes) -> Iterator[tuple[str, Record | str]]:
        try:
            record = parse_line(line)
        except ValueError as error:
            yield f"session {session_id}", f"a line of its cold archive cannot be read ({error})"
        else:
            if record.get("kind") == "event":
                yield _entry(session_id, fields_of(record.get("row")), self._allowance)


def _created(window: Record) -> int:
    return time_of(window["created_at"]) or 0


def _entry(session_id: str, row: Record, allowance: Allowance) -> tuple[str, Record | str]:
    place = f"session {session_id}, event {row.get('seq')}"
    try:
        if row.get("event_json") is None:
            with unpacked(io.BytesIO(row.get("event_zstd") or b""), allowance) as stream:
                entry = parse_line(next(lines_of(stream), b""))
        else:
            entry = parse_line(str(row["event_json"]).encode("utf-8", "replace"))
    except (OSError, ValueError) as error:
        return place, str(error)
    return place, {"timestamp": row.get("created_at")} | entry


OPENCLAW_STORE = Reader("openclaw-store", _recognise, _read, VERSION, _record_keys)
