"""Finds the latest segments and the newest handoff, and what the work is about at present."""

from contextlib import closing
from itertools import islice
from typing import NamedTuple

from continuity.events.types import Model
from continuity.projections.derived.hot_concepts import COLD_AFTER, hot_concepts, warm_turns
from continuity.projections.tables.annotations import active_entity
from continuity.projections.tables.clock import Clock
from continuity.projections.tables.handoffs import LATEST_VERSION, NEWEST_FIRST, Handoff, handoffs_where
from continuity.projections.tables.identity import is_automated
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import CURRENT
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope
from continuity.queries.segments import segments_in, set_aside

_HOT_CONCEPTS = 3


class RecentSegment(NamedTuple):
    """A segment with turns in it, and the last of those."""

    recency: int  # `last_at`, unless the clock was ahead then
    last_at: int
    last_position: int
    key: str
    family: str
    project: str
    session: str
    automated: bool  # a program ran that session, and no person took part


class RecentWork(NamedTuple):
    offered: list[RecentSegment]  # newest first
    set_aside: list[RecentSegment]  # by a reset

    @property
    def leading(self) -> list[RecentSegment]:
        """Those that may be told as the latest work. What a program ran may only where no person has worked."""
        if all(segment.automated for segment in (*self.offered, *self.set_aside)):
            return self.offered
        return [segment for segment in self.offered if not segment.automated]


class Focus(Model):
    name: str | None  # the active entity
    hot_concepts: list[str]
    prompts_since_restore: int = 0  # counted for `entity` alone, since a restore has no use for it


def recent_work(scope: Scope) -> RecentWork:
    last_turn = f"""SELECT position FROM turns INDEXED BY turns_by_segment
        WHERE segment = s.segment AND {scope.where_project} AND (role != 'system' OR kind = 'interruption')
            AND {ON_THE_PATH} AND {CURRENT}
        ORDER BY time DESC, origin DESC LIMIT 1"""
    rows = scope.view.rows(
        f"""SELECT t.time, t.origin, s.segment, s.family, t.project, t.session,
                {is_automated("t.session")}
            FROM (SELECT * FROM segments WHERE {segments_in(scope)} AND {VISIBLE}) s
            CROSS JOIN turns t ON t.position = ({last_turn}) ORDER BY 1 DESC, 2 DESC""",
        **scope.values,
    )
    clock, current_key = Clock(scope.view), scope.names.family
    segments = [
        RecentSegment(clock.recency(position, at), at, position, key, current_key(family), project, session, bool(flag))
        for at, position, key, family, project, session, flag in rows
    ]
    segments.sort(reverse=True)  # they are in order already, unless the clock went back
    silenced = set_aside(scope)
    return RecentWork(
        offered=[segment for segment in segments if segment.key not in silenced],
        set_aside=[segment for segment in segments if segment.key in silenced],
    )


def newest_handoff(scope: Scope) -> Handoff | None:
    view = scope.view
    dated = (
        f"SELECT position, written_at FROM handoffs WHERE {scope.where_handoffs} AND {LATEST_VERSION} {NEWEST_FIRST}"
    )
    with closing(view.cursor(dated, **scope.values)) as rows:
        newest = Clock(view).latest(rows)
    return handoffs_where(view, "position = :at", at=newest[0])[0] if newest else None


def recency_of(scope: Scope, handoff: Handoff) -> int:
    return Clock(scope.view).recency(handoff.position, handoff.written_at)


def count_handoffs(scope: Scope) -> int:
    return int(
        scope.view.value(
            f"SELECT count(*) FROM handoffs WHERE {scope.where_handoffs} AND {LATEST_VERSION}", **scope.values
        )
    )


def focus(scope: Scope) -> Focus:
    """With no project named, that of the project with the latest turn."""
    view = scope.view
    entity = active_entity(view, scope.where_project, **scope.values)
    project = scope.project or _latest_project(scope)
    if project is None:
        return Focus(name=entity, hot_concepts=[])
    since = scope.now - COLD_AFTER
    turns = [turn for turn in warm_turns(view, project, since) if not scope.families or turn.family in scope.families]
    silenced = set_aside(scope, {turn.segment for turn in turns})
    heat = hot_concepts(view, project, [turn for turn in turns if turn.segment not in silenced], since)
    return Focus(name=entity, hot_concepts=list(islice(heat, _HOT_CONCEPTS)))


def words_of(signals: Focus) -> list[str]:
    return [*filter(None, [signals.name]), *signals.hot_concepts]


def _latest_project(scope: Scope) -> str | None:
    view, clock = scope.view, Clock(scope.view)
    dated = f"SELECT origin, time FROM turns WHERE project = :project AND {VISIBLE} ORDER BY time DESC"
    projects = []
    for position, project in view.rows(
        f"SELECT position, project FROM projects WHERE {VISIBLE} AND {view.project_shown}"
    ):
        with closing(view.cursor(dated, project=project)) as rows:
            latest = clock.latest(rows)
        projects.append((clock.recency(*latest) if latest else -1, position, project))
    return max(projects)[2] if projects else None
