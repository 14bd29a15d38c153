"""The family/segment identity table, with the runtime sessions, adoptions and aliases around it."""

import sqlite3
from collections.abc import Sequence

from continuity.events.envelope import Envelope, Event
from continuity.events.types import (
    FamilyAdopted,
    Payload,
    Place,
    ProjectAliased,
    RuntimeSessionChanged,
    SegmentOpened,
    SessionCorrected,
    TurnRecorded,
)
from continuity.projections.projector import Erased, TableProjector
from continuity.projections.view import VISIBLE


def is_automated(session: str) -> str:
    """SQL for whether a program ran that session, with no person taking part. `session` is another table's column."""
    own = f"session = {session} AND {VISIBLE}"
    corrected = f"(SELECT max(position) FROM session_corrections WHERE {own})"
    since = f"SELECT min(automated) FROM sessions WHERE {own} AND position > coalesce({corrected}, 0)"
    ever = "SELECT session FROM sessions WHERE automated UNION SELECT session FROM session_corrections"  # asked once
    return f"iif({session} IN ({ever}), coalesce(({since}), {corrected} IS NOT NULL), FALSE)"


class IdentityProjector(TableProjector):
    name = "identity"
    version = 4
    schema = {
        # A split, a session change or an adoption that came with no time is dated when it came. Turns that follow it
        # may be dated earlier, so in these tables `time` is lowered to theirs: it says from when the row is visible.
        "segments": (
            """CREATE TABLE segments (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, family TEXT,
                segment TEXT UNIQUE, reason TEXT, opened_active INTEGER, forked_from TEXT, opened_at INTEGER)""",
            "CREATE INDEX segments_by_family ON segments (family)",
            "CREATE INDEX resets ON segments (position) WHERE reason = 'reset'",
        ),
        "sessions": (
            """CREATE TABLE sessions (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, family TEXT,
                session TEXT, host TEXT, directory TEXT, branch TEXT, worktree TEXT, automated INTEGER)""",
            "CREATE INDEX sessions_by_id ON sessions (session, time)",
        ),
        "session_corrections": (
            "CREATE TABLE session_corrections (position INTEGER PRIMARY KEY, time INTEGER, session TEXT)",
            "CREATE INDEX corrections_by_session ON session_corrections (session)",
        ),
        "segment_sessions": (
            """CREATE TABLE segment_sessions (position INTEGER, time INTEGER, segment TEXT, session TEXT,
                PRIMARY KEY (segment, session)) WITHOUT ROWID""",
            "CREATE INDEX segments_by_session ON segment_sessions (session)",
        ),
        # A segment may open before any turn has named its project, and a family may move to another.
        "segment_projects": (
            """CREATE TABLE segment_projects (position INTEGER, time INTEGER, project TEXT, segment TEXT,
                PRIMARY KEY (project, segment)) WITHOUT ROWID""",
            "CREATE INDEX projects_by_segment ON segment_projects (segment)",
        ),
        "adoptions": (
            """CREATE TABLE adoptions (position INTEGER PRIMARY KEY, time INTEGER, former TEXT, family TEXT,
                merged INTEGER)""",
            "CREATE INDEX adoptions_by_family ON adoptions (family)",
        ),
        "aliases": (
            """CREATE TABLE aliases (position INTEGER PRIMARY KEY, time INTEGER, former TEXT, project TEXT,
                by_hand INTEGER)""",
        ),
        "projects": ("CREATE TABLE projects (position INTEGER, time INTEGER, project TEXT PRIMARY KEY)",),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        batch = _Batch(db)
        for envelope, data, _ in events:
            batch.take(envelope, data)
        batch.write()

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        for envelope, data, _ in erased.events:
            if type(data) is RuntimeSessionChanged:
                place = data.body or Place()
                db.execute(
                    "UPDATE sessions SET directory = ?, branch = ?, worktree = ? WHERE position = ?",
                    (place.directory, place.branch, place.worktree, envelope.position),
                )


class _Firsts(dict[tuple[str | None, ...], tuple[int, int]]):
    """For each key, the first position and the earliest time at which it was seen."""

    def see(self, key: tuple[str | None, ...], when: tuple[int, int]) -> None:
        first = self.setdefault(key, when)
        if when[0] < first[0] or when[1] < first[1]:
            self[key] = (min(first[0], when[0]), min(first[1], when[1]))

    def write(self, db: sqlite3.Connection, table: str) -> None:
        for key, when in self.items():
            upsert = f"INSERT INTO {table} VALUES (?, ?{', ?' * len(key)}) ON CONFLICT DO UPDATE"
            db.execute(f"{upsert} SET time = min(time, excluded.time)", when + key)


class _Batch:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._projects, self._turns, self._members = _Firsts(), _Firsts(), _Firsts()

    def take(self, envelope: Envelope, data: Payload) -> None:
        when = (envelope.position, envelope.occurred_at)
        project, family, segment, session = envelope.project, envelope.family, envelope.segment, envelope.session
        if type(data) is TurnRecorded and segment:
            self._turns.see((project, family, segment, session), when)
            return
        if project:
            self._projects.see((project,), when)
        match data:
            case SegmentOpened():
                opened = (project, family, segment, data.reason, data.active, data.forked_from, envelope.occurred_at)
                self._insert("segments", when + opened)
            case RuntimeSessionChanged():
                place = data.body or Place()
                where = (data.host, place.directory, place.branch, place.worktree)
                self._insert("sessions", (*when, project, family, session, *where, data.automated))
                if segment:
                    self._members.see((segment, session), when)
            case SessionCorrected():
                self._insert("session_corrections", (*when, session))
            case FamilyAdopted():
                self.write()  # only the turns after an adoption may lower its time
                self._insert("adoptions", (*when, data.former, family, data.merged))
            case ProjectAliased():
                self._insert("aliases", (*when, data.former, project, data.by_hand))

    def write(self) -> None:
        homes = _Firsts()
        for (project, family, segment, session), when in self._turns.items():
            self._projects.see((project,), when)
            self._members.see((segment, session), when)
            homes.see((project, segment), when)
            self._db.execute("UPDATE segments SET time = ?1 WHERE segment = ?2 AND time > ?1", (when[1], segment))
            self._db.execute("UPDATE adoptions SET time = ?1 WHERE family = ?2 AND time > ?1", (when[1], family))
        self._projects.write(self._db, "projects")
        self._members.write(self._db, "segment_sessions")
        homes.write(self._db, "segment_projects")
        self._projects, self._turns, self._members = _Firsts(), _Firsts(), _Firsts()

    def _insert(self, table: str, row: tuple[object, ...]) -> None:
        self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
