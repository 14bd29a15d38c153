"""The family/segment identity table, with the runtime sessions, adoptions and aliases around it."""

import sqlite3
from collections.abc import Sequence

from continuity.events.envelope import Event
from continuity.events.types import (
    FamilyAdopted,
    Place,
    ProjectAliased,
    RuntimeSessionChanged,
    SegmentOpened,
    TurnRecorded,
)
from continuity.projections.projector import TableProjector


class IdentityProjector(TableProjector):
    name = "identity"
    version = 1
    schema = {
        "segments": (
            """CREATE TABLE segments (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, family TEXT,
                segment TEXT UNIQUE, reason TEXT, opened_active INTEGER, forked_from TEXT)""",
            "CREATE INDEX segments_by_family ON segments (family, time)",
        ),
        "sessions": (
            """CREATE TABLE sessions (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, family TEXT,
                session TEXT, host TEXT, directory TEXT, branch TEXT, worktree TEXT)""",
            "CREATE INDEX sessions_by_id ON sessions (session, time)",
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
        ),
        "aliases": ("CREATE TABLE aliases (position INTEGER PRIMARY KEY, time INTEGER, former TEXT, project TEXT)",),
        "projects": ("CREATE TABLE projects (position INTEGER, time INTEGER, project TEXT PRIMARY KEY)",),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        members: dict[tuple[str, str], tuple[int, int]] = {}
        homes: dict[tuple[str, str], tuple[int, int]] = {}
        projects: dict[str, tuple[int, int]] = {}
        for envelope, data, _ in events:
            when = (envelope.position, envelope.occurred_at)
            if project := envelope.project:
                first = projects.setdefault(project, when)
                if when[1] < first[1]:
                    projects[project] = (first[0], when[1])
            if isinstance(data, TurnRecorded | RuntimeSessionChanged) and envelope.segment and envelope.session:
                members.setdefault((envelope.segment, envelope.session), when)
            match data:
                case TurnRecorded() if project and envelope.segment:
                    homes.setdefault((project, envelope.segment), when)
                case SegmentOpened():
                    opened = (project, envelope.family, envelope.segment, data.reason, data.active, data.forked_from)
                    db.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", when + opened)
                case RuntimeSessionChanged():
                    place = data.body or Place()
                    session = (project, envelope.family, envelope.session, data.host)
                    where = (place.directory, place.branch, place.worktree)
                    db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", when + session + where)
                case FamilyAdopted():
                    adoption = (data.former, envelope.family, data.merged)
                    db.execute("INSERT INTO adoptions VALUES (?, ?, ?, ?, ?)", when + adoption)
                case ProjectAliased():
                    db.execute("INSERT INTO aliases VALUES (?, ?, ?, ?)", (*when, data.former, project))
        for table, firsts in (("segment_sessions", members), ("segment_projects", homes)):
            rows = [when + key for key, when in firsts.items()]
            db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?, ?)", rows)
        db.executemany(
            "INSERT INTO projects VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET time = min(time, excluded.time)",
            [(*when, project) for project, when in projects.items()],
        )
