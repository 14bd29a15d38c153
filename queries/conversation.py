"""A family's conversation as its runtime needs it back: whole turns and compactions, since the last reset."""

from datetime import datetime
from typing import Any, NamedTuple

import orjson

from continuity.events.envelope import Record, decode
from continuity.events.errors import NotFoundError
from continuity.events.items import given_item
from continuity.events.log import Log
from continuity.events.marks import Mark
from continuity.events.times import to_datetime
from continuity.events.types import Model, Role, ToolCall, TurnRecorded
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import NEWEST_FIRST, Turn, turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope
from continuity.queries.segments import set_aside

_IN_SEGMENTS = "segment IN (SELECT value FROM json_each(:segments))"


class Call(ToolCall):
    id: str | None = None


class WholeTurn(Model):
    position: int
    mark: str
    turn_id: str
    session_id: str
    role: Role
    speaker: str | None
    content: str
    tools: list[Call]
    item: Any
    timestamp: datetime


class Compaction(Model):
    position: int
    session_id: str | None
    summary: str | None
    timestamp: datetime


class FoundCall(NamedTuple):
    turn: Turn
    place: int
    call: Call


def whole_turns(scope: Scope, log: Log, limit: int | None, after: int | None) -> list[WholeTurn]:
    """A limit keeps the last ones, or with `after` the first past that position."""
    order = NEWEST_FIRST if after is None else "ORDER BY origin"  # by position, so that pages miss no late import
    found = _turns(scope, "origin > :after", order, -1 if limit is None else limit, after=after or 0)
    turns = found[::-1] if after is None else found
    # Items are large and never searched, so they stay in the log.
    records = {record.envelope.position: record for record in log.records_at([turn.origin for turn in turns])}
    return [
        WholeTurn(
            position=turn.origin,
            mark=turn.mark,
            turn_id=turn.turn_id,
            session_id=turn.session,
            role=turn.role,
            speaker=turn.speaker,
            content=turn.content,
            tools=_calls(turn),
            item=_item(records[turn.origin]),
            timestamp=to_datetime(turn.time),
        )
        for turn in turns
        if records[turn.origin].body  # else it was erased just now
    ]


def compactions(scope: Scope) -> list[Compaction]:
    rows = scope.view.rows(
        f"""SELECT position, session, summary, time FROM compactions
            WHERE {_IN_SEGMENTS} AND {scope.where} AND {VISIBLE} ORDER BY time, position""",
        **_values(scope),
    )
    return [
        Compaction(position=position, session_id=session, summary=summary, timestamp=to_datetime(time))
        for position, session, summary, time in rows
    ]


def find_call(scope: Scope, call_id: str) -> FoundCall:
    """The latest of that id, since some models number their calls anew in each reply."""
    has_it = "EXISTS (SELECT 1 FROM tool_calls WHERE turn = turns.origin AND json_extract(call, '$.id') = :call)"
    for turn in _turns(scope, has_it, NEWEST_FIRST, 1, call=call_id):
        for place, call in enumerate(_calls(turn)):
            if call.id == call_id:
                return FoundCall(turn, place, call)
    raise NotFoundError(f"there is no call {call_id!r:.80} in this conversation; give each of a turn's tools its `id`")


def turn_marked(scope: Scope, text: str) -> Turn:
    mark = Mark.read(text)
    is_a_turns = mark.letter in "te" and mark.ordinal is None
    for turn in turns_where(scope.view, "id = (SELECT id FROM turns WHERE position = :at)", at=mark.position):
        if is_a_turns:
            return turn
    raise NotFoundError(f"there is no turn {text!r:.40}; take its mark from a receipt or from `turns`")


def _turns(scope: Scope, condition: str, order: str, limit: int, **values: object) -> list[Turn]:
    # The plus keeps SQLite on the segments' index, where a project may hold every user's turns.
    where = f"{_IN_SEGMENTS} AND {scope.where.replace('project IN', '+project IN')} AND {ON_THE_PATH} AND {condition}"
    return turns_where(scope.view, where, order, limit, **_values(scope), **values)


def _values(scope: Scope) -> dict[str, Any]:
    own = scope.within(family=scope.family)
    keys = [key for (key,) in scope.view.rows(f"SELECT segment FROM segments WHERE {own.where}", **own.values)]
    return scope.values | {"segments": orjson.dumps(list(set(keys) - set_aside(scope, keys))).decode()}


def _calls(turn: Turn) -> list[Call]:
    return [Call(**tool) for tool in orjson.loads(turn.tools_json or "[]")]


def _item(record: Record) -> Any:
    data = decode(record).data
    return given_item(data.body.item) if isinstance(data, TurnRecorded) and data.body else None
