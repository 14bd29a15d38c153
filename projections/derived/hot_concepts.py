"""Ranks the concepts of a project's latest turns by their heat: each mention adds some, and fades with age."""

from collections import defaultdict
from collections.abc import Sequence

from continuity.analysis.text.terms import concepts
from continuity.events.times import DAY, HOUR
from continuity.projections.tables.clock import Clock
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import NEWEST_FIRST, Turn, turns_where
from continuity.projections.view import VISIBLE, View

COLD_AFTER = 7 * DAY

_HALF_LIFE = 2 * HOUR
_HALF_LIFE_IN_TURNS = 25
_TURNS = 100
_CHARACTERS = 1_000
_ROLE_WEIGHTS = {"user": 1.0, "assistant": 0.4}  # what the person brings up says more than what the agent repeats


def warm_turns(view: View, project: str, since: int) -> list[Turn]:
    condition = f"project = :project AND time >= :since AND role != 'system' AND content != '' AND {ON_THE_PATH}"
    return turns_where(view, condition, NEWEST_FIRST, _TURNS, project=project, since=since)


def hot_concepts(view: View, project: str, turns: Sequence[Turn], since: int) -> dict[str, float]:
    """Hottest first, from turns that come newest first. Ages count from the latest activity, so no clock is read."""
    touches = view.rows(
        f"""SELECT time, concept, count FROM touches
            WHERE project = :project AND time >= :since AND {VISIBLE} ORDER BY position""",
        project=project,
        since=since,
    )
    clock = Clock(view)
    times = [clock.recency(turn.origin, turn.time) for turn in turns]
    latest = max([*times, *(time for time, _, _ in touches)], default=0)
    heat = defaultdict[str, float](float)
    for index, (turn, time) in enumerate(zip(turns, times, strict=True)):
        fading = 0.5 ** ((latest - time) / _HALF_LIFE + index / _HALF_LIFE_IN_TURNS)
        for concept in set(concepts(turn.content[:_CHARACTERS])):
            heat[concept] += _ROLE_WEIGHTS[turn.role] * fading
    for time, concept, count in touches:
        heat[concept] += count * 0.5 ** ((latest - time) / _HALF_LIFE)
    rounded = [(concept, round(value, 4)) for concept, value in heat.items()]
    return {concept: value for concept, value in sorted(rounded, key=lambda pair: (-pair[1], pair[0])) if value > 0}
