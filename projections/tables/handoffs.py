"""The warm-restore index in SQL: saved handoffs in every version, and their sections."""

import sqlite3
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from continuity.analysis.handoffs.parser import ParsedHandoff, parse_handoff
from continuity.analysis.handoffs.sections import Section, sections_at, stored_bounds
from continuity.analysis.text.cleaning import one_line
from continuity.events.envelope import Event
from continuity.events.marks import mark_of
from continuity.events.types import HandoffBody, HandoffSaved
from continuity.projections.projector import Erased, TableProjector
from continuity.projections.tables.clock import Clock
from continuity.projections.view import VISIBLE, View

LATEST_VERSION = f"{VISIBLE} AND (replaced_at IS NULL OR replaced_at > :position OR replaced_time > :time)"
IN_ORDER = "ORDER BY written_at, number, position"
NEWEST_FIRST = "ORDER BY written_at DESC, number DESC, position DESC"


class Handoff(NamedTuple):
    position: int
    time: int
    id: str  # of this version's event
    handoff_id: str
    project: str
    family: str | None
    segment: str | None
    number: int
    edition: int  # its version, under the name of the column
    written_at: int
    title: str
    entity: str | None

    @property
    def mark(self) -> str:
        return mark_of(HandoffSaved.type, self.position)


class HandoffSection(NamedTuple):
    handoff: int  # its position
    ordinal: int  # from 1
    name: str
    heading: str
    digest: str  # the same wherever the text is repeated
    text: str

    @property
    def mark(self) -> str:
        return mark_of(HandoffSaved.type, self.handoff, self.ordinal)


def handoffs_where(
    view: View, condition: str, order: str = IN_ORDER, limit: int = -1, **values: object
) -> list[Handoff]:
    columns = ", ".join(Handoff._fields)
    where = f"{condition} AND {LATEST_VERSION} AND {view.shown}"
    sql = f"SELECT {columns} FROM handoffs WHERE {where} {order} LIMIT {limit:d}"
    return [Handoff(*row) for row in view.rows(sql, **values)]


def last_saved_in(view: View, segment: str, condition: str = "TRUE", **values: object) -> Handoff | None:
    saved = handoffs_where(view, f"segment = :segment AND {condition}", NEWEST_FIRST, -1, segment=segment, **values)
    clock = Clock(view)
    return max(saved, key=lambda each: clock.recency(each.position, each.written_at), default=None)


def sections_of(view: View, handoff: int) -> list[HandoffSection]:
    sql = "SELECT * FROM sections WHERE handoff = :handoff ORDER BY ordinal"
    return [HandoffSection(*row) for row in view.rows(sql, handoff=handoff)]


def split_handoff(position: int, body: HandoffBody) -> tuple[ParsedHandoff, list[HandoffSection]]:
    """Every projector numbers a handoff's sections through this. A title alone still makes one section."""
    parsed = parse_handoff(body.markdown, body.file_name)
    stored = sections_at(body.markdown, stored_bounds(body.markdown, body.bounds))
    sections = stored or (Section("CONTEXT", "", parsed.title or body.markdown.strip()),)
    return parsed, [
        HandoffSection(position, ordinal, each.name, each.heading, _digest(each.text), each.text)
        for ordinal, each in enumerate(sections, 1)
    ]


class HandoffsProjector(TableProjector):
    name = "handoffs"
    version = 2
    schema = {
        "handoffs": (
            """CREATE TABLE handoffs (position INTEGER PRIMARY KEY, time INTEGER, replaced_at INTEGER,
                replaced_time INTEGER, id TEXT UNIQUE, handoff_id TEXT, project TEXT, family TEXT, segment TEXT,
                number INTEGER, edition INTEGER, written_at INTEGER, title TEXT, entity TEXT, markdown TEXT)""",
            "CREATE INDEX handoffs_by_date ON handoffs (project, written_at, number)",
            "CREATE INDEX handoffs_by_number ON handoffs (project, number)",
            "CREATE INDEX handoffs_by_segment ON handoffs (segment)",
            "CREATE INDEX replaced_handoffs ON handoffs (replaced_at) WHERE replaced_at IS NOT NULL",
        ),
        "sections": (
            """CREATE TABLE sections (handoff INTEGER, ordinal INTEGER, name TEXT, heading TEXT, digest TEXT, text TEXT,
                PRIMARY KEY (handoff, ordinal))""",
            "CREATE INDEX sections_by_digest ON sections (digest)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        for envelope, saved, _ in events:
            if type(saved) is not HandoffSaved:
                continue
            when = (envelope.position, envelope.occurred_at)
            db.execute("UPDATE handoffs SET replaced_at = ?, replaced_time = ? WHERE id = ?", (*when, saved.replaces))
            if saved.body is None:
                continue
            parsed, sections = split_handoff(envelope.position, saved.body)
            handoff = Handoff(
                *when,
                id=envelope.id,
                handoff_id=saved.handoff_id,
                project=envelope.project or "",
                family=envelope.family,
                segment=envelope.segment,
                number=saved.number,
                edition=saved.edition,
                written_at=saved.written_at,
                title=parsed.title,
                entity=parsed.entity,
            )
            db.execute(
                f"INSERT INTO handoffs ({', '.join(Handoff._fields)}, markdown) VALUES ({'?, ' * len(handoff)}?)",
                (*handoff, saved.body.markdown),
            )
            if saved.precedes:
                db.execute(
                    """UPDATE handoffs SET replaced_at = position, replaced_time = coalesce(
                        (SELECT time FROM handoffs WHERE id = ?), time) WHERE id = ?""",
                    (saved.precedes, envelope.id),
                )
            db.executemany("INSERT INTO sections VALUES (?, ?, ?, ?, ?, ?)", sections)

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        erased.delete_rows(db, "handoffs")
        erased.delete_rows(db, "sections", "handoff")
        self.apply(db, erased.events)


def _digest(text: str) -> str:
    return sha256(one_line(text).encode()).hexdigest()[:16]
