"""Small tables beside the turns: what was abandoned or superseded, compactions, entities, restores and concepts."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import orjson

from continuity.events.envelope import Event
from continuity.events.types import (
    ConceptsTouched,
    ContentSuperseded,
    ContextCompacted,
    EntityActivated,
    RestoreServed,
    TurnRecorded,
    TurnsAbandoned,
)
from continuity.projections.projector import TableProjector
from continuity.projections.tables.clock import Clock
from continuity.projections.view import VISIBLE, View

# The end of a query for the rewinds so far: `target` is the id of a turn that one of them left behind.
ABANDONMENTS = f"FROM retractions WHERE kind = 'abandoned' AND {VISIBLE}"

Retraction = Literal["abandoned", "superseded"]


class SupersededRow(NamedTuple):
    position: int  # of the event that said so
    target: str  # an event's id, and for a section a dot and its ordinal
    span: tuple[int, int] | None  # None for the whole text
    successor: str | None  # named as `target` is


def retractions_of(view: View, turn_ids: Iterable[str]) -> defaultdict[str, list[Retraction]]:
    """By `Turn.id`, whether each turn was abandoned, superseded or both. The list is empty for one that stands."""
    found = defaultdict[str, list[Retraction]](list)
    for target, kind in view.rows(
        f"""SELECT DISTINCT target, kind FROM retractions
            WHERE target IN (SELECT value FROM json_each(:turns)) AND {VISIBLE} ORDER BY kind""",
        turns=orjson.dumps(list(turn_ids)).decode(),
    ):
        found[target].append(kind)
    return found


def is_abandoned(view: View, turn_id: str) -> bool:
    return "abandoned" in retractions_of(view, [turn_id])[turn_id]


def superseded_where(view: View, condition: str, **values: object) -> list[SupersededRow]:
    rows = view.rows(
        f"""SELECT position, target, span_start, span_end, successor FROM retractions
            WHERE kind = 'superseded' AND {condition} AND {VISIBLE} ORDER BY position""",
        **values,
    )
    return [
        SupersededRow(position, target, None if start is None else (start, end), successor)
        for position, target, start, end, successor in rows
    ]


def superseded_among(view: View, turn_ids: Iterable[str]) -> list[SupersededRow]:
    wanted = orjson.dumps(list(turn_ids)).decode()
    return superseded_where(view, "target IN (SELECT value FROM json_each(:turns))", turns=wanted)


def compactions_of(view: View, session: str) -> list[int]:
    """The positions of a runtime session's compactions, in order."""
    sql = f"SELECT position FROM compactions WHERE session = :session AND {VISIBLE} ORDER BY position"
    return [position for (position,) in view.rows(sql, session=session)]


def active_entity(view: View, condition: str, **values: object) -> str | None:
    sql = f"SELECT position, time, name FROM entities WHERE {condition} AND {VISIBLE} ORDER BY time DESC, position DESC"
    latest = Clock(view).latest(view.rows(sql, **values))
    return latest[2] if latest else None


class AnnotationsProjector(TableProjector):
    name = "notes"
    version = 3
    schema = {
        # A row for each turn that a rewind abandoned, and for each text that was superseded.
        "retractions": (
            """CREATE TABLE retractions (position INTEGER, time INTEGER, project TEXT, segment TEXT, kind TEXT,
                target TEXT, span_start INTEGER, span_end INTEGER, successor TEXT)""",
            "CREATE INDEX retractions_by_target ON retractions (target)",
            "CREATE INDEX retractions_by_segment ON retractions (segment)",
        ),
        "compactions": (
            """CREATE TABLE compactions (position INTEGER PRIMARY KEY, time INTEGER, id TEXT, project TEXT, family TEXT,
                segment TEXT, session TEXT, summary TEXT)""",
            "CREATE INDEX compactions_by_segment ON compactions (segment)",
        ),
        "entities": ("CREATE TABLE entities (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, name TEXT)",),
        "served": (
            """CREATE TABLE served (position INTEGER PRIMARY KEY, time INTEGER, project TEXT, family TEXT,
                occasion TEXT)""",
        ),
        "touches": (
            "CREATE TABLE touches (position INTEGER, time INTEGER, project TEXT, concept TEXT, count INTEGER)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        retract = "INSERT INTO retractions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for envelope, data, _ in events:
            if type(data) is TurnRecorded:
                continue
            when = (envelope.position, envelope.occurred_at)
            project, segment = envelope.project, envelope.segment
            match data:
                case TurnsAbandoned():
                    rows = [(*when, project, segment, "abandoned", turn, None, None, None) for turn in data.turns]
                    db.executemany(retract, rows)
                case ContentSuperseded():
                    span = data.span or (None, None)
                    db.execute(retract, (*when, project, segment, "superseded", data.target, *span, data.by))
                case ContextCompacted():
                    summary = data.body.summary if data.body else None
                    compaction = (envelope.id, project, envelope.family, segment, envelope.session, summary)
                    db.execute("INSERT INTO compactions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", when + compaction)
                case EntityActivated():
                    name = data.body.name if data.body else None
                    db.execute("INSERT INTO entities VALUES (?, ?, ?, ?)", (*when, project, name))
                case RestoreServed():
                    served = (project, envelope.family, data.occasion)
                    db.execute("INSERT INTO served VALUES (?, ?, ?, ?, ?)", when + served)
                case ConceptsTouched(body=heat) if heat:
                    touches = [(*when, project, concept, count) for concept, count in heat.counts.items()]
                    db.executemany("INSERT INTO touches VALUES (?, ?, ?, ?, ?)", touches)
