"""The turns, each in every version that it has had, and how to read them back."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from continuity.events.envelope import Envelope, Event
from continuity.events.types import Role, ToolCall, TurnBody, TurnExtended, TurnKind, TurnRecorded
from continuity.projections.projector import TableProjector
from continuity.projections.view import VISIBLE, View

# An extension has its turn's time, so position alone says which version stood at a moment.
CURRENT = f"{VISIBLE} AND (replaced_at IS NULL OR replaced_at > :position)"
# What a person or the main agent did, as against subagents and timers.
MAIN_THREAD = "agent IS NULL AND kind != 'heartbeat'"
NOT_ABANDONED = f"id NOT IN (SELECT target FROM marks WHERE mark = 'abandoned' AND {VISIBLE})"
IN_ORDER = "ORDER BY time, origin"
NEWEST_FIRST = "ORDER BY time DESC, origin DESC"


class Turn(NamedTuple):
    position: int  # of this version
    time: int
    origin: int  # the position of the first version
    id: str  # of the first version's event
    turn_id: str
    project: str
    family: str
    segment: str | None  # None for a subagent whose parent session is unknown
    session: str
    agent: str | None
    role: Role
    kind: TurnKind
    speaker: str | None
    about: str | None
    content: str
    tools_json: str | None

    @property
    def mark(self) -> str:
        return f"t{self.origin}"

    @property
    def tools(self) -> list[ToolCall]:
        return [ToolCall(**tool) for tool in orjson.loads(self.tools_json)] if self.tools_json else []


def turns_where(view: View, condition: str, order: str = IN_ORDER, limit: int = -1, **values: object) -> list[Turn]:
    sql = f"SELECT {', '.join(Turn._fields)} FROM turns WHERE {condition} AND {CURRENT} {order} LIMIT {limit:d}"
    return [Turn(*row) for row in view.rows(sql, **values)]


def turns_at(view: View, positions: Sequence[int]) -> dict[int, Turn]:
    wanted = orjson.dumps(list(positions)).decode()
    turns = turns_where(view, "position IN (SELECT value FROM json_each(:wanted))", order="", wanted=wanted)
    return {turn.position: turn for turn in turns}


# sqlite3 binds None far more slowly than an empty string.
_VALUES = ("nullif(?, '')" if name in ("agent", "speaker", "about", "tools_json") else "?" for name in Turn._fields)
_INSERT = f"INSERT INTO turns ({', '.join(Turn._fields)}) VALUES ({', '.join(_VALUES)})"


class TurnsProjector(TableProjector):
    name = "turns"
    version = 1
    schema = {
        "turns": (
            """CREATE TABLE turns (position INTEGER PRIMARY KEY, time INTEGER, replaced_at INTEGER, origin INTEGER,
                id TEXT, turn_id TEXT, project TEXT, family TEXT, segment TEXT, session TEXT, agent TEXT, role TEXT,
                kind TEXT, speaker TEXT, about TEXT, content TEXT, tools_json TEXT)""",
            "CREATE INDEX turns_by_id ON turns (id)",
            "CREATE INDEX turns_by_segment ON turns (segment, time, origin, replaced_at)",
            "CREATE INDEX turns_by_project ON turns (project, time, origin)",
        )
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        db.executemany(
            _INSERT,
            [
                _row(envelope, data, data.body)
                for envelope, data, _ in events
                if type(data) is TurnRecorded and data.body
            ],
        )
        for envelope, data, _ in events:
            if type(data) is TurnExtended and data.body:
                for turn in turns_where(View(db, envelope.position), "id = :id", id=data.turn):
                    db.execute(
                        "UPDATE turns SET replaced_at = ? WHERE position = ?", (envelope.position, turn.position)
                    )
                    db.execute(_INSERT, (envelope.position, *turn[1:-4], *_text(data.body)))


def _row(envelope: Envelope, turn: TurnRecorded, body: TurnBody) -> tuple[object, ...]:
    return (
        envelope.position,
        envelope.occurred_at,
        envelope.position,
        envelope.id,
        turn.turn_id,
        envelope.project,
        envelope.family,
        envelope.segment,
        envelope.session,
        turn.agent or "",
        turn.role,
        turn.kind,
        *_text(body),
    )


def _text(body: TurnBody) -> tuple[str, ...]:
    tools = orjson.dumps([vars(tool) for tool in body.tools]).decode() if body.tools else ""
    return body.speaker or "", body.about or "", body.content, tools
