"""The turns, each in every version that it has had, and how to read them back."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import orjson

from continuity.events.envelope import Envelope, Event
from continuity.events.marks import Mark
from continuity.events.types import Role, ToolCall, TurnBody, TurnCorrected, TurnExtended, TurnKind, TurnRecorded
from continuity.projections.projector import Erased, TableProjector
from continuity.projections.tables.annotations import ABANDONMENTS
from continuity.projections.view import VISIBLE, View

# Every version has its turn's time. One whose blocks came after a pause stands only `since` then.
_STANDING = "since <= :time AND (replaced_at IS NULL OR replaced_at > :position OR replaced_time > :time)"
CURRENT = f"{VISIBLE} AND {_STANDING}"
# What a person or the main agent did, as against subagents and timers.
MAIN_THREAD = "agent IS NULL AND kind != 'heartbeat'"
NOT_ABANDONED = f"id NOT IN (SELECT target {ABANDONMENTS})"
# The segments lead to a session's turns, which have no index of their own.
IN_SESSION = "segment IN (SELECT segment FROM segment_sessions WHERE session = :session) AND session = :session"
IN_ORDER = "ORDER BY time, origin"
NEWEST_FIRST = "ORDER BY time DESC, origin DESC"

TurnEvent = TurnRecorded | TurnExtended | TurnCorrected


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
        return str(Mark("t", self.origin))

    @property
    def tools(self) -> list[ToolCall]:
        return [ToolCall(**tool) for tool in orjson.loads(self.tools_json)] if self.tools_json else []


# A call stands as the latest event told it, and without its result until that has arrived.
_TOOLS_JSON = f"""(SELECT '[' || group_concat(call) || ']' FROM (
    SELECT iif(result_at > :time, json_remove(call, '$.output', '$.error', '$.rejected', '$.actions'), call) AS call
    FROM tool_calls WHERE turn = turns.origin AND position <= :position AND {_STANDING} ORDER BY place))"""
_COLUMNS = ", ".join(Turn._fields[:-1])


def turns_where(view: View, condition: str, order: str = IN_ORDER, limit: int = -1, **values: object) -> list[Turn]:
    where = f"{condition} AND {CURRENT} AND {view.shown}"
    sql = f"SELECT {_COLUMNS}, {_TOOLS_JSON} FROM turns WHERE {where} {order} LIMIT {limit:d}"
    return [Turn(*row) for row in view.rows(sql, **values)]


def turns_at(view: View, positions: Sequence[int]) -> dict[int, Turn]:
    wanted = orjson.dumps(list(positions)).decode()
    turns = turns_where(view, "position IN (SELECT value FROM json_each(:wanted))", order="", wanted=wanted)
    return {turn.position: turn for turn in turns}


_INSERT = f"INSERT INTO turns ({_COLUMNS}) VALUES ({', '.join('?' for _ in Turn._fields[:-1])})"
_INSERT_CALL = "INSERT INTO tool_calls (turn, place, position, result_at, call, since) VALUES (?, ?, ?, ?, ?, ?)"


class TurnsProjector(TableProjector):
    name = "turns"
    version = 6
    schema = {
        "turns": (
            """CREATE TABLE turns (position INTEGER PRIMARY KEY, time INTEGER, replaced_at INTEGER, origin INTEGER,
                id TEXT, turn_id TEXT, project TEXT, family TEXT, segment TEXT, session TEXT, agent TEXT, role TEXT,
                kind TEXT, speaker TEXT, about TEXT, content TEXT, since INTEGER DEFAULT 0, replaced_time INTEGER)""",
            "CREATE INDEX turns_by_id ON turns (id)",
            "CREATE INDEX turns_by_segment ON turns (segment, time, origin, replaced_at, since, replaced_time)",
            "CREATE INDEX turns_by_project ON turns (project, time, origin)",
        ),
        # Apart from their turn, so that a late result copies nothing else. `turn` is its origin.
        "tool_calls": (
            """CREATE TABLE tool_calls (turn INTEGER, place INTEGER, position INTEGER, replaced_at INTEGER,
                result_at INTEGER, call TEXT, since INTEGER, replaced_time INTEGER)""",
            "CREATE INDEX calls_by_turn ON tool_calls (turn, place)",
        ),
        # Results alone make no new version of a turn, so files learn of them here.
        "late_results": (
            "CREATE TABLE late_results (position INTEGER PRIMARY KEY, project TEXT, segment TEXT)",
            "CREATE INDEX late_results_by_segment ON late_results (segment)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        rows, calls = [], []
        for envelope, data, _ in events:
            if type(data) is TurnRecorded and data.body:
                rows.append(_row(envelope, data, data.body))
                if tools := data.body.tools:
                    calls += _calls(envelope.position, range(len(tools)), envelope, data, 0)
        db.executemany(_INSERT, rows)
        db.executemany(_INSERT_CALL, calls)
        for envelope, data, _ in events:
            if type(data) is TurnExtended and data.body:
                _extend(db, envelope, data, data.body)
            elif type(data) is TurnCorrected and (data.body or data.withdrawn):
                _correct(db, envelope, data)

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        erased.delete_rows(db, "turns")
        erased.delete_rows(db, "tool_calls", "turn")
        erased.delete_rows(db, "late_results")
        self.apply(db, erased.events)


def timed_calls(turn: TurnEvent) -> Iterator[tuple[ToolCall, int | None]]:
    """Each of the event's calls, with the time of its result where that is after the turn's."""
    return zip(turn.body.tools if turn.body else (), chain(turn.results_at, repeat(None)), strict=False)


def _extend(db: sqlite3.Connection, envelope: Envelope, extension: TurnExtended, body: TurnBody) -> None:
    position = envelope.position
    found = db.execute(f"SELECT since, {_COLUMNS} FROM turns WHERE id = ? AND replaced_at IS NULL", (extension.turn,))
    for earlier_since, *row in found.fetchall():
        turn, since = Turn._make((*row, None)), max(earlier_since, extension.blocks_at or 0)
        replaced = "SET replaced_at = ?, replaced_time = ?"
        db.executemany(
            f"UPDATE tool_calls {replaced} WHERE turn = ? AND place = ? AND replaced_at IS NULL",
            [(position, since, turn.origin, place) for place in extension.places],
        )
        db.executemany(_INSERT_CALL, _calls(turn.origin, extension.places, envelope, extension, since))
        if extension.results_only:
            db.execute("INSERT INTO late_results VALUES (?, ?, ?)", (position, turn.project, turn.segment))
        else:
            db.execute(f"UPDATE turns {replaced} WHERE position = ?", (position, since, turn.position))
            db.execute(_INSERT, (position, *turn[1:-4], *_text(body)))
            db.execute("UPDATE turns SET since = ? WHERE position = ?", (since, position))


def _correct(db: sqlite3.Connection, envelope: Envelope, correction: TurnCorrected) -> None:
    """A withdrawal leaves a version that never stands, by which the files learn of it."""
    position, since, body = envelope.position, correction.blocks_at or 0, correction.body or TurnBody(content="")
    latest = f"SELECT {_COLUMNS} FROM turns WHERE id = ? AND position < ? ORDER BY position DESC LIMIT 1"
    if not (row := db.execute(latest, (correction.turn, position)).fetchone()):
        return
    turn = Turn._make((*row, None))
    db.execute(_INSERT, (position, *turn[1:-7], turn.agent, correction.role, correction.kind, *_text(body)))
    replaced = "SET replaced_at = coalesce(replaced_at, ?1), replaced_time = min(coalesce(replaced_time, ?2), ?2)"
    last_replaced = position if correction.withdrawn else position - 1
    db.execute(f"UPDATE turns {replaced} WHERE id = ?3 AND position <= ?4", (position, since, turn.id, last_replaced))
    db.execute("UPDATE turns SET since = ? WHERE position = ?", (since, position))
    db.execute(f"UPDATE tool_calls {replaced} WHERE turn = ?3", (position, since, turn.origin))
    db.executemany(_INSERT_CALL, _calls(turn.origin, range(len(body.tools)), envelope, correction, since))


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
        turn.agent or None,
        turn.role,
        turn.kind,
        *_text(body),
    )


def _text(body: TurnBody) -> tuple[str | None, ...]:
    return body.speaker or None, body.about or None, body.content


def _calls(
    origin: int, places: Sequence[int], envelope: Envelope, turn: TurnEvent, since: int
) -> list[tuple[object, ...]]:
    return [
        (origin, place, envelope.position, result_at or 0, orjson.dumps(tool, default=vars).decode(), since)
        for place, (tool, result_at) in zip(places, timed_calls(turn), strict=False)
    ]
