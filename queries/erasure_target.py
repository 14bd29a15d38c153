"""Finds the one turn, handoff or rule that a person has named for erasure, by its id or its mark."""

import re
from typing import Any

from continuity.events.errors import ContinuityError, NotFoundError
from continuity.queries.rules import pinned_at, rules_where
from continuity.queries.scope import Scope


def turn_named(scope: Scope, name: str, session_id: str | None) -> str:
    """Its event's id."""
    turns = scope.view.rows(
        f"""SELECT DISTINCT id, 't' || origin FROM turns WHERE (turn_id = :name OR origin = :marked)
            AND {scope.where} AND coalesce(session = :session, TRUE) ORDER BY turn_id != :name""",
        name=name,
        marked=_position(name, "t"),
        session=session_id,
        **scope.values,
    )
    return str(_only("turn", name, turns)[0])


def handoff_named(scope: Scope, name: str) -> tuple[tuple[str, ...], str]:
    """Its project's keys, and its id. A project that was merged with it may have another handoff of that id."""
    versions = scope.view.rows(
        f"""SELECT project, handoff_id, 'h' || position FROM handoffs
            WHERE (handoff_id = :name OR position = :marked) AND {scope.where}""",
        name=name,
        marked=_position(name, "h"),
        **scope.values,
    )
    handoffs = {(scope.names.part_keys(project), handoff_id): mark for project, handoff_id, mark in versions}
    keys, handoff_id, _ = _only("handoff", name, [(*key, mark) for key, mark in handoffs.items()])
    return keys, handoff_id


def rule_named(scope: Scope, name: str) -> list[str]:
    """The ids of the events that pinned its text to its project, or to all."""
    position = _position(name, "r")
    rule = None if position is None else pinned_at(scope, position)
    if rule is None:
        raise NotFoundError(
            f"there is no pinned rule {name!r}, or it is forgotten already; a noticed rule goes with its turn"
        )
    pinned = rules_where(scope, "origin != 'noticed'")
    return [each.id for each in pinned if (each.project, each.wording) == (rule.project, rule.wording)]


def _position(name: str, letter: str) -> int | None:
    mark = re.fullmatch(rf"\[?{letter}([0-9]{{1,15}})\]?", name)
    return int(mark[1]) if mark else None


def _only(kind: str, name: str, rows: list[Any]) -> Any:
    """Erasure cannot be undone, so a name that fits several is never guessed at. Each row ends in its mark."""
    if not rows:
        raise NotFoundError(f"there is no {kind} {name!r}, or it is forgotten already; give its id or its mark")
    if len(rows) > 1:
        marks = ", ".join(row[-1] for row in rows[:10])
        raise ContinuityError(f"{name!r} fits several {kind}s ({marks}); give one's mark, or its project or family")
    return rows[0]
