"""OpenCode's database. It holds credentials too, so only the tables `session`, `message` and `part` are read."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile

from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.identity import Session
from continuity.commands.turns.record import AbandonTurns
from continuity.events.envelope import Envelope
from continuity.events.log import Selection
from continuity.events.types import TurnRecorded
from continuity.sources.hosts.opencode.messages import Messages
from continuity.sources.hosts.opencode.profile import HOST
from continuity.sources.parsing.databases import Bookmark, Unit, has_tables, open_database, parsed, read_changed, rows
from continuity.sources.parsing.json_lines import Record, parse_line
from continuity.sources.parsing.transcripts import NeedsHistoryError
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, text_of

_TIME_IN_KEY = lazy_pattern(rf"{HOST}:(\d+)\.")
_PAGE = 10


def _recognise(preview: Preview) -> Glance | None:
    return Glance() if has_tables(preview, "session", "message", "part") else None


def _read(source: Source) -> Iterator[Item]:
    with open_database(source.path) as db:
        yield from read_changed(source, _Sessions(source, db).units())


class _Sessions:
    def __init__(self, source: Source, db: sqlite3.Connection) -> None:
        self._source, self._db = source, db
        sql = "SELECT id, parent_id, directory, time_created FROM session ORDER BY time_created, id"
        self._by_id = {row["id"]: row for row in rows(db, sql)}

    def units(self) -> Iterator[Unit]:
        for session_id, row in self._by_id.items():
            extents = [
                self._db.execute(f"SELECT count(*), max(time_updated) FROM {table} WHERE session_id = ?", (session_id,))
                for table in ("message", "part")
            ]
            signature = repr((*(each.fetchone() for each in extents), self._source.projects.exclusions))
            read = partial(self._read_session, row)
            yield Unit(session_id, signature, read, read)

    def _read_session(self, row: Record, bookmark: Bookmark | None = None) -> Iterator[Item | Bookmark]:
        root, projects = self._root(row), self._source.projects
        directory = text_of(root["directory"])
        if projects.excludes(directory) or projects.excludes(text_of(row["directory"])):
            return
        if bookmark and not self._has_message("id = ?", row, bookmark.place[1]):
            raise NeedsHistoryError
        project = projects.at(directory, self._source.state)
        session = Session.of(id=root["id"], project=project, host=HOST, directory=directory)
        if row is root:
            yield from self._undone(row)
        parser = Messages(self._source, bookmark and bookmark.state, session, row)
        messages = self._messages(row, bookmark.place if bookmark else (0, ""))
        yield from parsed(parser, messages, lambda message: [message["time_created"], message["id"]])

    def _root(self, row: Record) -> Record:
        """A subagent's turns belong to the session that the person is in."""
        for _ in self._by_id:
            if row["parent_id"] not in self._by_id:
                break
            row = self._by_id[row["parent_id"]]
        return row

    def _messages(self, session: Record, start: tuple[int, str]) -> Iterator[tuple[str, Record | str]]:
        messages = """SELECT id, time_created, data FROM message WHERE session_id = ? AND (time_created, id) >= (?, ?)
            ORDER BY time_created, id"""
        for row in rows(self._db, messages, session["id"], *start):
            place = f"session {session['id']}, message {row['id']}"
            parts = self._db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (row["id"],))
            try:
                data, *decoded = (
                    parse_line(str(text).encode()) for text in (row.pop("data"), *(each for (each,) in parts))
                )
            except ValueError as error:
                yield place, str(error)
            else:
                yield place, data | row | {"parts": decoded}

    def _undone(self, session: Record) -> Iterator[Found]:
        """The host deletes what was undone at the next prompt, so those are the last turns that the log has."""
        keys = (
            (envelope.source_key, _TIME_IN_KEY.match(envelope.source_key)) for envelope in self._latest_turns(session)
        )
        timed = ((key, int(time[1])) for key, time in keys if time)
        gone = list(takewhile(lambda each: not self._has_message("time_created = ?", session, each[1]), timed))
        sql = "SELECT min(time_created) FROM message WHERE session_id = ? AND time_created > ?"
        # With no later message, this may be an older copy of the database.
        if gone and (at := self._db.execute(sql, (session["id"], gone[0][1])).fetchone()[0]):
            yield Found(AbandonTurns.of(source_keys=[key for key, _ in reversed(gone)], timestamp=at))

    def _latest_turns(self, session: Record) -> Iterator[Envelope]:
        """Newest first, a few at a time, since as a rule the first shows that nothing was undone."""
        selection = Selection((TurnRecorded.type,), session=session["id"])
        while page := self._source.log.read(selection, _PAGE, newest_first=True):
            yield from (record.envelope for record in page)
            selection = replace(selection, through=page[-1].envelope.position - 1)

    def _has_message(self, condition: str, session: Record, value: object) -> bool:
        sql = f"SELECT 1 FROM message WHERE session_id = ? AND {condition}"
        return self._db.execute(sql, (session["id"], value)).fetchone() is not None


OPENCODE = Reader(HOST, _recognise, _read)
