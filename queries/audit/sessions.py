"""Lists runtime sessions, newest first. One may span several segments, and a segment may hold several."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import orjson

from continuity.events.errors import ContinuityError
from continuity.events.marks import Mark
from continuity.events.times import to_datetime
from continuity.events.types import Model
from continuity.projections.tables.clock import Clock
from continuity.projections.tables.identity import is_automated
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import CURRENT
from continuity.projections.view import VISIBLE
from continuity.queries.audit.session_summary import Stay, summary_of
from continuity.queries.scope import Scope
from continuity.queries.segments import segments_in

ResumeCommand = Callable[[str | None, str, str | None], str | None]  # of a host, a session id and a directory

# A session in which nothing was typed but /clear or /exit is no work.
_WORK = f"role != 'system' AND kind != 'command' AND {ON_THE_PATH}"


class Session(Model):
    session_id: str
    project: str
    family_key: str
    segment_keys: list[str]  # in order of time
    mark: str  # of the last segment
    started_at: datetime
    last_turn_at: datetime
    turns: int  # without those of subagents and timers
    host: str | None
    directory: str | None  # in which it began
    branch: str | None  # that it was on last
    automated: bool  # a program ran it, and no person took part
    title: str
    outcome: str
    threads: list[str]
    resume_command: str | None


class SessionList(NamedTuple):
    shown: list[Session]
    older: int  # left out by the limit
    automated: int  # left out since programs ran them


class _LastTurn(NamedTuple):
    time: int
    position: int
    session: str
    project: str
    automated: bool


def list_sessions(
    scope: Scope, period: tuple[int | None, int | None], limit: int | None, resume: ResumeCommand, *, automated: bool
) -> SessionList:
    """Those with a turn in the period, each as it stood at the period's end. Only the ones shown are summarised."""
    since, until = period
    if since is not None and until is not None and since > until:
        raise ContinuityError("since is later than until; swap them")
    if until is not None:
        scope = replace(scope, view=replace(scope.view, time=min(until, scope.view.time)))
    found = _last_turns(scope, since or 0)
    wanted = found if automated else [each for each in found if not each.automated] or found
    stays = _stays(scope, [each.session for each in wanted[:limit]])
    shown = [_session(scope, each, stays[each.session], resume) for each in wanted[:limit]]
    return SessionList(shown, older=len(wanted) - len(shown), automated=len(found) - len(wanted))


def _last_turns(scope: Scope, since: int) -> list[_LastTurn]:
    """Each session's, newest first. A segment's index gives it at once, unless several sessions share the segment."""
    in_segment = f"""FROM turns INDEXED BY turns_by_segment
        WHERE segment = s.segment AND time >= :since AND {scope.where_project} AND {_WORK} AND {CURRENT}"""
    rows = scope.view.rows(
        f"""WITH s AS MATERIALIZED (
                SELECT segment, (SELECT count(*) FROM segment_sessions WHERE segment = segments.segment) > 1 AS shared
                FROM segments WHERE {segments_in(scope)} AND {VISIBLE}),
            lasts AS (
                SELECT (SELECT position {in_segment} ORDER BY time DESC, origin DESC LIMIT 1) AS position
                FROM s WHERE NOT shared
                UNION ALL
                SELECT value FROM s, json_each((SELECT json_group_array(position) FROM (
                    SELECT position, max(origin) {in_segment} GROUP BY session))) WHERE shared)
            SELECT time, origin, session, project,
                {is_automated("turns.session")}
            FROM lasts CROSS JOIN turns USING (position)""",
        since=since,
        **scope.values,
    )
    clock = Clock(scope.view)
    latest: dict[str, _LastTurn] = {}
    for row in sorted(rows, key=lambda row: (clock.recency(row[1], row[0]), row[:2]), reverse=True):
        latest.setdefault(row[2], _LastTurn(*row))
    return list(latest.values())


def _stays(scope: Scope, sessions: Sequence[str]) -> dict[str, list[Stay]]:
    """For each of the sessions, in order of time."""
    among = "session IN (SELECT value FROM json_each(:sessions))"
    rows = scope.view.rows(
        f"""SELECT session, min(time), max(time), max(origin), segment, count(*) FROM turns INDEXED BY turns_by_segment
            WHERE segment IN (SELECT segment FROM segments WHERE {segments_in(scope)}
                              AND segment IN (SELECT segment FROM segment_sessions WHERE {among}))
                AND {among} AND {scope.where_project} AND {ON_THE_PATH} AND {CURRENT}
            GROUP BY session, segment HAVING max({_WORK}) ORDER BY 3, 4""",
        sessions=orjson.dumps(sessions).decode(),
        **scope.values,
    )
    stays = defaultdict(list)
    for session, *stay in rows:
        stays[session].append(Stay(*stay))
    return stays


def _session(scope: Scope, turn: _LastTurn, stays: Sequence[Stay], resume: ResumeCommand) -> Session:
    view, first, last = scope.view, stays[0], stays[-1]
    places = view.rows(
        f"""SELECT host, directory, branch FROM sessions WHERE session = :session AND {VISIBLE} AND {view.shown}
            ORDER BY time, position""",
        session=turn.session,
    )
    hosts, directories, branches = ([place[column] for place in places if place[column]] for column in range(3))
    host, directory = next(iter(hosts), None), next(iter(directories), None)
    [(position, family)] = view.rows("SELECT position, family FROM segments WHERE segment = :key", key=last.segment)
    return Session(
        session_id=turn.session,
        project=scope.names.project(turn.project),
        family_key=scope.names.family(family),
        segment_keys=[stay.segment for stay in stays],
        mark=str(Mark("s", position)),
        started_at=to_datetime(first.first_at),
        last_turn_at=to_datetime(last.last_at),
        turns=sum(stay.turns for stay in stays),
        host=host,
        directory=directory,
        branch=branches[-1] if branches else None,
        automated=bool(turn.automated),
        resume_command=resume(host, turn.session, directory),
        **summary_of(scope, turn.session, first, last)._asdict(),
    )
