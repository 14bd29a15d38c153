"""A session's entries, from wherever OpenClaw's database has them: in rows, in cold storage, or in an archive."""

import io
import sqlite3
from collections.abc import Iterator
from itertools import chain, filterfalse
from pathlib import Path

from continuity.sources.parsing.archives import Allowance, unpacked
from continuity.sources.parsing.databases import rows, tables_of
from continuity.sources.parsing.json_lines import Record, is_blank, lines_of, open_source, parse_line
from continuity.sources.reader import fields_of

Entry = tuple[str, Record | str]  # its place, and it or why it cannot be read

ARCHIVES = "session_transcript_archives"  # of deleted sessions
_COLD_ARCHIVES = "session_transcript_cold_archives"


class EntryRows:
    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db = db
        self._cold_folder = path.parent.parent / "sessions" / "cold"
        self.tables = tables_of(db)
        (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        self._allowance = Allowance(size)

    def of(self, window: Record) -> Iterator[Entry]:
        """`window` is a row of `session_windows`, or of the archives."""
        if "archive_name" in window:
            return self._archived(window)
        return chain(self._cold(window["session_id"]), self.where(window["session_id"], "ORDER BY seq"))

    def where(self, session_id: str, rest: str, *values: object) -> Iterator[Entry]:
        """Those in rows of their own, each with its `seq`. `rest` ends the query."""
        for row in rows(self._db, f"SELECT * FROM transcript_events WHERE session_id = ? {rest}", session_id, *values):
            yield self._entry(session_id, row)

    def _archived(self, window: Record) -> Iterator[Entry]:
        sql = f"SELECT CAST(archive_blob AS BLOB) FROM {ARCHIVES} WHERE archive_name = ?"
        (blob,) = self._db.execute(sql, (window["archive_name"],)).fetchone() or (b"",)
        try:
            with unpacked(io.BytesIO(blob or b""), self._allowance) as stream:
                for number, line in enumerate(filterfalse(is_blank, lines_of(stream))):
                    place = f"session {window['session_id']}, event {number}"
                    try:
                        yield place, parse_line(line)
                    except ValueError as error:
                        yield place, str(error)
        except (OSError, ValueError) as error:
            yield f"session {window['session_id']}", f"its archive cannot be read ({error})"

    def _cold(self, session_id: str) -> Iterator[Entry]:
        """An old session's rows may have been packed into an archive, in the database or in a file."""
        sql = f"SELECT * FROM {_COLD_ARCHIVES} WHERE session_id = ?"
        for archive in rows(self._db, sql, session_id) if _COLD_ARCHIVES in self.tables else ():
            path, blob = self._cold_folder / Path(archive["archive_name"]).name, archive["archive_blob"]
            try:
                with unpacked(io.BytesIO(blob), self._allowance) if blob else open_source(path) as stream:
                    for line in filterfalse(is_blank, lines_of(stream)):
                        yield from self._cold_entry(session_id, line)
            except (OSError, ValueError) as error:
                yield f"session {session_id}", f"its cold archive cannot be read ({error})"

    def _cold_entry(self, session_id: str, line: bytes) -> Iterator[Entry]:
        try:
            record = parse_line(line)
        except ValueError as error:
            yield f"session {session_id}", f"a line of its cold archive cannot be read ({error})"
        else:
            if record.get("kind") == "event":
                yield self._entry(session_id, fields_of(record.get("row")))

    def _entry(self, session_id: str, row: Record) -> Entry:
        place = f"session {session_id}, event {row.get('seq')}"
        try:
            if row.get("event_json") is None:
                with unpacked(io.BytesIO(row.get("event_zstd") or b""), self._allowance) as stream:
                    entry = parse_line(next(lines_of(stream), b""))
            else:
                entry = parse_line(str(row["event_json"]).encode("utf-8", "replace"))
        except (OSError, ValueError) as error:
            return place, str(error)
        return place, {"timestamp": row.get("created_at")} | entry | {"seq": row.get("seq")}
