"""Which segments make one lattice: those through which a runtime session went on after an idle or daily split."""

from itertools import pairwise
from typing import NamedTuple

from continuity.projections.tables.names import Names
from continuity.projections.view import VISIBLE, View

_BY_THE_CLOCK = ("idle", "daily")


class _Segment(NamedTuple):
    position: int
    key: str
    family: str
    reason: str


def lattice_segments(view: View, segment: str) -> list[str]:
    """The keys of all segments of this one's lattice, in the order that they opened."""
    names = Names(view)
    joined: dict[str, list[_Segment]] = {}
    sessions: set[str] = set()
    found: dict[str, int] = {segment: 0}
    waiting = [segment]
    while waiting:
        key = waiting.pop()
        for session in _sessions_in(view, key) - sessions:
            sessions.add(session)
            for before, after in _splits_passed(view, names, session):
                joined.setdefault(before.key, []).append(after)
                joined.setdefault(after.key, []).append(before)
        for other in joined.get(key, ()):
            if other.key not in found:
                waiting.append(other.key)
            found[other.key] = other.position
    return sorted(found, key=found.__getitem__)


def regrouped_segments(view: View, after: int) -> list[str]:
    """Those whose lattices later events may have parted or joined: an adoption, or a session's return to the past."""
    rows = view.rows(
        """SELECT segment FROM segment_sessions WHERE session IN (
            SELECT session FROM adoptions JOIN segments ON segments.family = former
            JOIN segment_sessions USING (segment) WHERE adoptions.position > :after
            UNION SELECT entered.session FROM segment_sessions AS entered JOIN segments USING (segment)
            WHERE entered.position > :after AND segments.position < (
                SELECT max(segments.position) FROM segment_sessions JOIN segments USING (segment)
                WHERE session = entered.session))""",
        after=after,
    )
    return [segment for (segment,) in rows]


def _sessions_in(view: View, segment: str) -> set[str]:
    sql = f"SELECT session FROM segment_sessions WHERE segment = :key AND {VISIBLE}"
    return {session for (session,) in view.rows(sql, key=segment)}


def _splits_passed(view: View, names: Names, session: str) -> list[tuple[_Segment, _Segment]]:
    """A runtime may use one session id under two keys, and may go on using it after a reset. Neither joins."""
    rows = view.rows(
        """SELECT s.position, segment, family, reason
           FROM segment_sessions AS entered JOIN segments AS s USING (segment)
           WHERE session = :session AND entered.position <= :position AND entered.time <= :time""",
        session=session,
    )
    if len(rows) < 2:
        return []
    entered = [_Segment(position, key, names.family(family), reason) for position, key, family, reason in rows]
    resets = view.rows(
        "SELECT position, family FROM segments WHERE reason = 'reset' AND position BETWEEN :first AND :last",
        first=min(entered).position,
        last=max(entered).position,
    )
    families = {each.family for each in entered}
    own_resets = [(at, family) for at, key in resets if (family := names.family(key)) in families]
    return [
        (before, after)
        for before, after in pairwise(sorted(entered, key=lambda each: (each.family, each.position)))
        if before.family == after.family
        and after.reason in _BY_THE_CLOCK
        and not any(family == after.family and before.position < at < after.position for at, family in own_resets)
    ]
