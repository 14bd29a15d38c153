"""Small facts beside the turns: what was abandoned or superseded, compactions, the entity and imported heat."""

import sqlite3
from collections.abc import Sequence

from continuity.events.envelope import Event
from continuity.events.types import (
    ConceptsTouched,
    ContentSuperseded,
    ContextCompacted,
    EntityActivated,
    TurnRecorded,
    TurnsAbandoned,
)
from continuity.projections.projector import TableProjector
from continuity.projections.tables.clock import Clock
from continuity.projections.view import VISIBLE, View


def active_entity(view: View, condition: str, **values: object) -> str | None:
    sql = f"SELECT position, time, name FROM entities WHERE {condition} AND {VISIBLE} ORDER BY time DESC, position DESC"
    latest = Clock(view).latest(view.rows(sql, **values))
    return latest[2] if latest else None


class AnnotationsProjector(TableProjector):
    name = "notes"
    version = 1
    schema = {
        "marks": (
            """CREATE TABLE marks (position INTEGER, time INTEGER, project TEXT, segment TEXT, mark TEXT, target TEXT,
                span_start INTEGER, span_end INTEGER, replacement TEXT)""",
            "CREATE INDEX marks_by_target ON marks (target)",
            "CREATE INDEX marks_by_segment ON marks (segment)",
        ),
        "compactions": (
            """CREATE TABLE compactions (position INTEGER PRIMARY KEY, time INTEGER, id TEXT, project TEXT, family TEXT,
                segment TEXT, session TEXT, summary TEXT)""",
            "CREATE INDEX compactions_by_segment ON compactions (segment)",
        ),
        "entities": ("CREATE TABLE entities (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, name TEXT)",),
        "touches": (
            "CREATE TABLE touches (position INTEGER, time INTEGER, project TEXT, concept TEXT, count INTEGER)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        insert_mark = "INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for envelope, data, _ in events:
            if type(data) is TurnRecorded:
                continue
            when = (envelope.position, envelope.occurred_at)
            project, segment = envelope.project, envelope.segment
            match data:
                case TurnsAbandoned():
                    marks = [(*when, project, segment, "abandoned", turn, None, None, None) for turn in data.turns]
                    db.executemany(insert_mark, marks)
                case ContentSuperseded():
                    span = data.span or (None, None)
                    db.execute(insert_mark, (*when, project, segment, "superseded", data.target, *span, data.by))
                case ContextCompacted():
                    summary = data.body.summary if data.body else None
                    compaction = (envelope.id, project, envelope.family, segment, envelope.session, summary)
                    db.execute("INSERT INTO compactions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", when + compaction)
                case EntityActivated():
                    name = data.body.name if data.body else None
                    db.execute("INSERT INTO entities VALUES (?, ?, ?, ?)", (*when, project, name))
                case ConceptsTouched(body=heat) if heat:
                    touches = [(*when, project, concept, count) for concept, count in heat.counts.items()]
                    db.executemany("INSERT INTO touches VALUES (?, ?, ?, ?, ?)", touches)
