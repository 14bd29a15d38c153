"""What was worked on lately, what a reset has set aside, and what the work is about at present."""

from itertools import islice
from typing import NamedTuple

from continuity.events.types import Model
from continuity.projections.conversation import ON_THE_PATH
from continuity.projections.handoffs import LATEST_EDITION, NEWEST_FIRST, Handoff, handoffs_where
from continuity.projections.heat import COLD_AFTER, heatmap, warm_turns
from continuity.projections.turns import CURRENT
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope
from continuity.queries.segments import segments_in, set_aside

_HOT_CONCEPTS = 3


class Stint(NamedTuple):
    """A segment with turns in it, and the last of those."""

    last_at: int
    last_position: int
    segment: str
    family: str
    project: str
    session: str


class RecentWork(NamedTuple):
    offered: list[Stint]  # newest first
    set_aside: list[Stint]  # by a reset


class Focus(Model):
    name: str | None  # the active entity
    hot_concepts: list[str]


def recent_work(scope: Scope) -> RecentWork:
    last_turn = f"""SELECT position FROM turns INDEXED BY turns_by_segment
        WHERE segment = s.segment AND {scope.where_project} AND (role != 'system' OR kind = 'interruption')
            AND {ON_THE_PATH} AND {CURRENT}
        ORDER BY time DESC, origin DESC LIMIT 1"""
    rows = scope.view.rows(
        f"""SELECT t.time, t.origin, s.segment, s.family, t.project, t.session
            FROM (SELECT * FROM segments WHERE {segments_in(scope)} AND {VISIBLE}) s
            CROSS JOIN turns t ON t.position = ({last_turn}) ORDER BY 1 DESC, 2 DESC""",
        **scope.values,
    )
    silenced = set_aside(scope)
    work = RecentWork([], [])
    for last_at, last_position, segment, family, project, session in rows:
        stint = Stint(last_at, last_position, segment, scope.names.family(family), project, session)
        (work.set_aside if segment in silenced else work.offered).append(stint)
    return work


def newest_handoff(scope: Scope) -> Handoff | None:
    found = handoffs_where(scope.view, scope.where_handoffs, NEWEST_FIRST, 1, **scope.values)
    return found[0] if found else None


def count_handoffs(scope: Scope) -> int:
    return int(
        scope.view.value(
            f"SELECT count(*) FROM handoffs WHERE {scope.where_handoffs} AND {LATEST_EDITION}", **scope.values
        )
    )


def focus(scope: Scope) -> Focus:
    """With no project named, that of the project with the latest turn."""
    view = scope.view
    latest = f"SELECT name FROM entities WHERE {scope.where_project} AND {VISIBLE} ORDER BY time DESC, position DESC"
    entity = view.value(latest, **scope.values)
    project = scope.project or _latest_project(scope)
    if project is None:
        return Focus(name=entity, hot_concepts=[])
    since = scope.now - COLD_AFTER
    turns = [turn for turn in warm_turns(view, project, since) if not scope.families or turn.family in scope.families]
    silenced = set_aside(scope, {turn.segment for turn in turns})
    heat = heatmap(view, project, [turn for turn in turns if turn.segment not in silenced], since)
    return Focus(name=entity, hot_concepts=list(islice(heat, _HOT_CONCEPTS)))


def _latest_project(scope: Scope) -> str | None:
    latest = f"SELECT time FROM turns WHERE project = p.project AND {VISIBLE} ORDER BY time DESC LIMIT 1"
    project: str | None = scope.view.value(
        f"SELECT project FROM projects p WHERE {VISIBLE} ORDER BY ({latest}) DESC, position DESC LIMIT 1"
    )
    return project
