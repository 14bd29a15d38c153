"""Looks up segments and families as of a moment: which there are, which is active, and which a reset set aside."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

import orjson

from continuity.events.marks import Mark
from continuity.events.times import to_datetime
from continuity.events.types import Model, OpeningReason
from continuity.projections.tables.lattices import lattice_segments
from continuity.projections.tables.turns import CURRENT
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope


class Segment(Model):
    project: str
    family_key: str
    segment_key: str
    mark: str
    reason: OpeningReason
    active: bool
    opened_at: datetime
    last_turn_at: datetime | None
    session_ids: list[str]
    turns: int


def list_segments(scope: Scope) -> list[Segment]:
    """In the order that they opened. A segment belongs to each project that one of its turns does."""
    view = scope.view
    rows = view.rows(
        f"""SELECT position, opened_at,
                coalesce((SELECT project FROM segment_projects WHERE segment = s.segment AND {VISIBLE}
                          ORDER BY position DESC), project),
                family, segment, reason
            FROM segments s WHERE {VISIBLE} AND {segments_in(scope)} ORDER BY position""",
        **scope.values,
    )
    active = {family: active_segment(scope, family) for family in {scope.names.family(row[3]) for row in rows}}
    segments = []
    for position, time, project, family, key, reason in rows:
        [(turns, first_at, last_at)] = view.rows(
            f"SELECT count(*), min(time), max(time) FROM turns WHERE segment = :key AND {CURRENT}", key=key
        )
        sessions = view.rows(
            f"SELECT session FROM segment_sessions WHERE segment = :key AND {VISIBLE} ORDER BY position", key=key
        )
        family_key = scope.names.family(family)
        segments.append(
            Segment(
                project=scope.project or scope.names.project(project),
                family_key=family_key,
                segment_key=key,
                mark=str(Mark("s", position)),
                reason=reason,
                active=key == active[family_key],
                opened_at=to_datetime(min(time, first_at or time)),
                last_turn_at=None if last_at is None else to_datetime(last_at),
                session_ids=[session for (session,) in sessions],
                turns=turns,
            )
        )
    return sorted(segments, key=lambda segment: segment.opened_at)


def segments_in(scope: Scope) -> str:
    """The SQL condition for the `segments` table. Bind `scope.values` with it."""
    with_turns = f"SELECT segment FROM segment_projects WHERE {scope.where_project} AND {VISIBLE}"
    in_project = f"({scope.where_project} OR segment IN ({with_turns}))" if scope.projects else "TRUE"
    return f"{scope.within(family=scope.family).where} AND {in_project}"


def active_segment(scope: Scope, family: str) -> str | None:
    """The last that opened as active. As of a time before any did, it is the latest of the backfilled ones."""
    own = scope.within(family=family)
    segment: str | None = scope.view.value(
        f"""SELECT segment FROM (
                SELECT segment, position, opened_at, opened_active
                    AND family NOT IN (SELECT former FROM adoptions WHERE merged AND {VISIBLE}) AS live
                FROM segments WHERE {own.where} AND {VISIBLE})
            ORDER BY live DESC, iif(live, position, opened_at) DESC, position DESC LIMIT 1""",
        **own.values,
    )
    return segment


def latest_segment_of_session(scope: Scope, session_id: str) -> tuple[str, str] | None:
    """The segment that the runtime session was in last, and that segment's family."""
    segment = scope.view.value(
        f"SELECT segment FROM segment_sessions WHERE session = :id AND {VISIBLE} ORDER BY position DESC",
        id=session_id,
    )
    family = scope.view.value("SELECT family FROM segments WHERE segment = :segment", segment=segment)
    return (segment, scope.names.family(family)) if family else None


def lattice_within(scope: Scope, segment: str) -> list[str]:
    """The segments of its lattice that lie in the scope. A family may have moved from one project to another."""
    sql = f"SELECT 1 FROM segments WHERE segment = :key AND {segments_in(scope)}"
    return [key for key in lattice_segments(scope.view, segment) if scope.view.rows(sql, key=key, **scope.values)]


def turn_rows_in(scope: Scope, segments: Iterable[str]) -> int:
    """How many turns the segments' lattices hold, counting each version of one that has grown."""
    keys = [key for segment in segments for key in lattice_segments(scope.view, segment)]
    sql = "SELECT count(*) FROM turns WHERE segment IN (SELECT value FROM json_each(:keys))"
    return int(scope.view.value(sql, keys=orjson.dumps(keys).decode()))


def project_of_family(scope: Scope, family: str) -> str | None:
    """The project that its latest turns went to."""
    own = scope.within(family=family)
    project: str | None = scope.view.value(
        f"""SELECT project FROM segment_projects
            WHERE segment IN (SELECT segment FROM segments WHERE {own.where}) AND {VISIBLE} ORDER BY position DESC""",
        **own.values,
    )
    return project


def set_aside(scope: Scope, segments: Iterable[str | None] | None = None) -> set[str]:
    """Those of the segments, or of all, that precede a reset of their family. They are not offered unasked."""
    columns = "SELECT family, position, opened_at, opened_active, segment FROM segments"
    resets = defaultdict(list)
    for family, *reset, _ in scope.view.rows(f"{columns} WHERE reason = 'reset' AND {VISIBLE}"):
        resets[scope.names.family(family)].append(reset)
    if not resets:
        return set()
    among = "TRUE" if segments is None else "segment IN (SELECT value FROM json_each(:among))"
    rows = scope.view.rows(f"{columns} WHERE {among} AND {VISIBLE}", among=orjson.dumps(list(segments or ())).decode())
    # Segments that opened as active follow each other in the log. Late history has only its time to go by.
    return {
        segment
        for family, position, opened_at, live, segment in rows
        if any(
            position < reset_position if live and reset_live else (opened_at, position) < (reset_at, reset_position)
            for reset_position, reset_at, reset_live in reversed(resets[scope.names.family(family)])
        )
    }
