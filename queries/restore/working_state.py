"""Tells where one family's work stands, for a new session and after a compaction alike."""

from collections.abc import Callable, Sequence

from continuity.projections.derived.handoff import DerivedHandoff, derive_from
from continuity.projections.tables.turn_path import TurnPath, turn_path
from continuity.projections.tables.turns import Turn
from continuity.queries.restore.layout import Part
from continuity.queries.restore.parts import from_derived, section_part
from continuity.queries.restore.recent_work import RecentSegment
from continuity.queries.scope import Scope

_SEGMENTS = 3  # idle and daily splits do not end a task
_ENOUGH_TURNS = 200


def working_state(
    scope: Scope, segments: Sequence[RecentSegment], is_own: Callable[[str], bool] = lambda session: True
) -> DerivedHandoff | None:
    """Of a family's latest segments, which come newest first, and of those sessions in them that are its own."""
    turns: list[Turn] = []
    length = 0
    for segment in segments[:_SEGMENTS]:
        path = turn_path(scope.view, [segment.key], scope.projects)
        own = [turn for turn in path.turns if is_own(turn.session)]
        turns, length = own + turns, length + path.length - (len(path.turns) - len(own))
        if len(turns) >= _ENOUGH_TURNS:
            break
    return derive_from(scope.view, TurnPath(turns, length), segments[0].key) if turns else None


def story_of(
    scope: Scope, handoff: DerivedHandoff, group: int, caption: str, summary: str = ""
) -> Callable[[int, str], list[Part]]:
    def parts_within(tokens: int, known: str) -> list[Part]:
        told = from_derived(scope, handoff, handoff.within(tokens, f"{summary} {known}"))
        return [section_part(scope, told, section, group=group, caption=caption) for section in told.sections]

    return parts_within
