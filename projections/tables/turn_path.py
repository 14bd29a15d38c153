"""Reads the turns that a conversation kept: no subagents, timers or rewound turns, but those before its fork."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from continuity.projections.tables.annotations import ABANDONMENTS
from continuity.projections.tables.turns import CURRENT, MAIN_THREAD, NEWEST_FIRST, NOT_ABANDONED, Turn, turns_where
from continuity.projections.view import View

# However long a segment grows, only so much is read: its end in full, and before that the person's words.
_LAST_TURNS = 600
_EARLIER_PROMPTS = 300
_OPENING_TURNS = 6

ON_THE_PATH = f"{MAIN_THREAD} AND {NOT_ABANDONED}"
# A rewind that left the fork's parent turn behind, or a later one, took another path and not this one.
_ON_THE_FORKS_PATH = f"""{MAIN_THREAD} AND id NOT IN (SELECT target {ABANDONMENTS}
    AND position < coalesce((SELECT min(position) {ABANDONMENTS} AND target = :fork), position + 1))"""


class TurnPath(NamedTuple):
    turns: list[Turn]
    length: int


def turn_path(
    view: View, segments: Sequence[str], projects: Sequence[str] | None, since: tuple[int, int] = (-1, 0)
) -> TurnPath:
    """The turns of these segments (oldest first) in those projects, after `since`: a time and a position."""
    allowed = "(:projects = 'null' OR +project IN (SELECT value FROM json_each(:projects)))"
    shared = f"segment = :segment AND (time, origin) > (:since, :after) AND {allowed}"
    values = {"since": since[0], "after": since[1], "projects": orjson.dumps(projects).decode()}
    turns: list[Turn] = []
    length = 0
    if fork := _fork_point(view, segments[0]):
        before_the_fork = f"{shared} AND {_ON_THE_FORKS_PATH} AND (time, origin) <= (:fork_time, :fork_origin)"
        turns += _bounded(
            view,
            before_the_fork,
            segment=fork.segment,
            fork=fork.id,
            fork_time=fork.time,
            fork_origin=fork.origin,
            **values,
        )
    for segment in segments:
        own = _bounded(view, f"{shared} AND {ON_THE_PATH}", segment=segment, **values)
        turns += own
        counting = f"SELECT count(*) FROM turns WHERE segment = :segment AND time > :since AND {CURRENT}"
        length += len(own) if len(own) < _LAST_TURNS else view.value(counting, segment=segment, since=since[0])
    return TurnPath(turns, length)


def turn_before(view: View, turn: Turn, condition: str) -> Turn | None:
    """The nearest earlier turn of the same thread that meets the condition."""
    return _neighbour(view, turn, f"(time, origin) < (:at, :origin) AND {condition}", NEWEST_FIRST)


def turn_after(view: View, turn: Turn, condition: str) -> Turn | None:
    return _neighbour(view, turn, f"(time, origin) > (:at, :origin) AND {condition}", "ORDER BY time, origin")


def _neighbour(view: View, turn: Turn, condition: str, order: str) -> Turn | None:
    thread = f"segment IS :segment AND session = :session AND agent IS :agent AND {NOT_ABANDONED} AND {condition}"
    place = {"segment": turn.segment, "session": turn.session, "agent": turn.agent}
    found = turns_where(view, thread, order, 1, at=turn.time, origin=turn.origin, **place)
    return found[0] if found else None


def _fork_point(view: View, segment: str) -> Turn | None:
    parent = view.value("SELECT forked_from FROM segments WHERE segment = :segment", segment=segment)
    found = turns_where(view, "id = :id", id=parent) if parent else []
    return found[0] if found else None


def _bounded(view: View, condition: str, **values: object) -> list[Turn]:
    turns = turns_where(view, condition, NEWEST_FIRST, _LAST_TURNS, **values)
    if len(turns) == _LAST_TURNS:
        earlier = f"{condition} AND (time, origin) < (:edge_time, :edge_origin)"
        values |= {"edge_time": turns[-1].time, "edge_origin": turns[-1].origin}
        turns += turns_where(view, f"{earlier} AND role = 'user'", NEWEST_FIRST, _EARLIER_PROMPTS, **values)
        turns += turns_where(view, earlier, "ORDER BY time, origin", _OPENING_TURNS, **values)
    return sorted(set(turns), key=lambda turn: (turn.time, turn.origin))
