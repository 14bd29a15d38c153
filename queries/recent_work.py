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
from continuity.queries.segments import segments_in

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
    set_aside: set[str]  # segments from before their family's latest reset, which are told of only when asked about


class Focus(Model):
    name: str | None  # the active entity
    hot_concepts: list[str]


def recent_work(scope: Scope) -> RecentWork:
    view = scope.view
    resets = view.rows(
        f"SELECT family, time, position FROM segments WHERE reason = 'reset' AND {VISIBLE} ORDER BY 2, 3"
    )
    reset_at = {scope.names.family(family): (time, position) for family, time, position in resets}
    last_turn = f"""SELECT position FROM turns INDEXED BY turns_by_segment
        WHERE segment = s.segment AND {scope.where_project} AND kind != 'notice' AND {ON_THE_PATH} AND {CURRENT}
        ORDER BY time DESC, origin DESC LIMIT 1"""
    rows = view.rows(
        f"""SELECT s.time, s.position, t.time, t.origin, s.segment, s.family, t.project, t.session
            FROM (SELECT * FROM segments WHERE {segments_in(scope)} AND {VISIBLE}) s
            CROSS JOIN turns t ON t.position = ({last_turn}) ORDER BY 3 DESC, 4 DESC""",
        **scope.values,
    )
    work = RecentWork([], set())
    for time, position, last_at, last_position, segment, former, project, session in rows:
        family = scope.names.family(former)
        if (time, position) < reset_at.get(family, (0, 0)):
            work.set_aside.add(segment)
        else:
            work.offered.append(Stint(last_at, last_position, segment, family, project, session))
    return work


def newest_handoff(scope: Scope) -> Handoff | None:
    """A handoff saved for no family in particular is every family's."""
    own = f"({scope.where} OR (family IS NULL AND {scope.where_project}))"
    found = handoffs_where(scope.view, own, NEWEST_FIRST, 1, **scope.values)
    return found[0] if found else None


def count_handoffs(scope: Scope) -> int:
    return int(
        scope.view.value(f"SELECT count(*) FROM handoffs WHERE {scope.where} AND {LATEST_EDITION}", **scope.values)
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
    silenced = {segment for segment in {turn.segment for turn in turns} if _precedes_a_reset(scope, segment)}
    heat = heatmap(view, project, [turn for turn in turns if turn.segment not in silenced], since)
    return Focus(name=entity, hot_concepts=list(islice(heat, _HOT_CONCEPTS)))


def _latest_project(scope: Scope) -> str | None:
    latest = f"SELECT time FROM turns WHERE project = p.project AND {VISIBLE} ORDER BY time DESC LIMIT 1"
    project: str | None = scope.view.value(
        f"SELECT project FROM projects p WHERE {VISIBLE} ORDER BY ({latest}) DESC, position DESC LIMIT 1"
    )
    return project


def _precedes_a_reset(scope: Scope, segment: str | None) -> bool:
    for family, time, position in scope.view.rows(
        "SELECT family, time, position FROM segments WHERE segment = :key", key=segment
    ):
        own = scope.within(family=family)
        later_reset = f"{own.where} AND reason = 'reset' AND (time, position) > (:opened_at, :opened) AND {VISIBLE}"
        return bool(
            scope.view.rows(
                f"SELECT 1 FROM segments WHERE {later_reset}", opened_at=time, opened=position, **own.values
            )
        )
    return False
