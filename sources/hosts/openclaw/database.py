"""OpenClaw's `openclaw-agent.sqlite`, whose rows hold the entries that its session files used to."""

import io
import sqlite3
from collections.abc import Iterator
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path

from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.sources.hosts.openclaw.session_files import Window, WindowEntries
from continuity.sources.parsing.archives import Allowance, unpacked
from continuity.sources.parsing.databases import Unit, has_tables, open_database, parsed, read_changed, rows, tables_of
from continuity.sources.parsing.json_lines import Record, is_blank, lines_of, open_source, parse_line
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

# A window opened for one of these reasons begins with a copy of the entries of the one before.
_COPYING = ("fork", "rewind", "switch", "recovery", "compaction")


def _recognise(preview: Preview) -> Glance | None:
    return Glance() if has_tables(preview, "session_windows", "transcript_events") else None


def _read(source: Source) -> Iterator[Item]:
    with open_database(source.path) as db:
        yield from read_changed(source, _Store(source, db).units())


class _Store:
    def __init__(self, source: Source, db: sqlite3.Connection) -> None:
        self._source = source
        self._db = db
        self._windows = {
            row["session_id"]: row for row in rows(db, "SELECT * FROM session_windows ORDER BY created_at")
        }
        self._has_cold_storage = "session_transcript_cold_archives" in tables_of(db)
        (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        self._allowance = Allowance(size)

    def units(self) -> Iterator[Unit]:
        sql = "SELECT count(*), max(seq), max(created_at) FROM transcript_events WHERE session_id = ?"
        for session_id, row in self._windows.items():
            extent = self._db.execute(sql, (session_id,)).fetchone()
            signature = repr((*extent, row["session_key"], self._source.projects.exclusions))
            yield Unit(session_id, signature, partial(self._read_window, row))

    def _read_window(self, row: Record) -> Iterator[Item]:
        entries = chain(self._cold_entries(row["session_id"]), self._entries(row["session_id"]))
        first = next(entries, None)
        directory = text_of(fields_of(first and first[1]).get("cwd"))
        if self._source.projects.excludes(directory):
            return
        window = Window(
            str(row["session_id"]), text_of(row["session_key"]), self._spawner(row), tuple(self._copied_from(row))
        )
        session = window.session(self._source, directory)
        previous = row.get("previous_session_id")
        if row.get("reason") == "fork" and previous:
            session = session.model_copy(update={"continues": previous, "forked": True})
        if (
            row.get("reason") in ("reset", "rollover")
            and not window.spawned_by
            and not self._source.knows_session(session.id)
        ):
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

    def _copied_from(self, row: Record) -> Iterator[str]:
        for _ in self._windows:  # bounds the walk, should the links form a ring
            if row.get("reason") not in _COPYING or not row.get("previous_session_id"):
                return
            yield row["previous_session_id"]
            row = self._windows.get(row["previous_session_id"], {})

    def _spawner(self, row: Record) -> Window | None:
        key = text_of(row.get("spawned_by")) or text_of(row.get("parent_session_key"))
        if not key or ":subagent:" not in str(row["session_key"]):
            return None
        windows = reversed(self._windows.values())
        parent = next((each for each in windows if each["session_key"] == key and _created(each) <= _created(row)), row)
        return Window(parent["session_id"], key)

    def _entries(self, session_id: str) -> Iterator[tuple[str, Record | str]]:
        for row in rows(self._db, "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session_id):
            yield _entry(session_id, row, self._allowance)

    def _cold_entries(self, session_id: str) -> Iterator[tuple[str, Record | str]]:
        """An old session's rows may have been packed into an archive, in the database or in a file."""
        sql = "SELECT * FROM session_transcript_cold_archives WHERE session_id = ?"
        for archive in rows(self._db, sql, session_id) if self._has_cold_storage else ():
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


OPENCLAW_STORE = Reader("openclaw-store", _recognise, _read)
