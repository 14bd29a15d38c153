"""A project's segments and handoffs, a page at a time from the newest, with what happened inside each segment."""

from datetime import datetime

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.marks import Mark
from continuity.events.times import to_datetime
from continuity.events.types import Model, OpeningReason
from continuity.projections.tables.handoffs import LATEST_VERSION, NEWEST_FIRST, Handoff, handoffs_where
from continuity.projections.tables.turns import CURRENT, turns_where
from continuity.projections.view import VISIBLE, View
from continuity.queries.scope import Scope
from continuity.queries.segments import active_segment, segments_in

PAGE_SIZE = 30
_TITLE_TOKENS = 40
_TELLING_TOKENS = 4
_MOST_OF_A_KIND = 100  # of the sessions, compactions or handoffs of one segment; the latest are kept


class RuntimeSession(Model):
    id: str
    at: datetime
    host: str | None
    branch: str | None


class Milestone(Model):
    """A compaction or a handoff."""

    mark: str
    at: datetime
    title: str


class SegmentOutline(Model):
    mark: str
    family: str
    reason: OpeningReason
    active: bool
    title: str  # the first thing that the person asked
    opened_at: datetime
    ended_at: datetime  # the time of its last turn so far
    turns: int
    sessions: list[RuntimeSession]
    compactions: list[Milestone]
    handoffs: list[Milestone]


class Timeline(Model):
    segments: list[SegmentOutline]  # the newest first
    handoffs: list[Milestone]  # those that belong to no segment
    offset: int
    page_size: int
    total: int


def timeline(scope: Scope, offset: int) -> Timeline:
    view = scope.view
    entries = view.rows(
        f"""SELECT segment, position, time FROM segments WHERE {segments_in(scope)} AND {VISIBLE}
            UNION ALL SELECT NULL, position, time FROM handoffs
                WHERE {scope.where_project} AND segment IS NULL AND {LATEST_VERSION}
            ORDER BY time DESC, position DESC""",
        **scope.values,
    )
    offset = page_start(offset, len(entries), PAGE_SIZE)
    page = entries[offset : offset + PAGE_SIZE]
    loose = ", ".join(str(position) for segment, position, _ in page if segment is None)
    handoffs = handoffs_where(view, f"position IN ({loose})", NEWEST_FIRST)
    return Timeline(
        segments=[outline(scope, segment) for segment, _, _ in page if segment],
        handoffs=list(map(_milestone, handoffs)),
        offset=offset,
        page_size=PAGE_SIZE,
        total=len(entries),
    )


def page_start(offset: int, total: int, size: int) -> int:
    """The start of the page that holds `offset`, or of the last page where the past has fewer."""
    return max(min(offset, total - 1), 0) // size * size


def outline(scope: Scope, segment: str) -> SegmentOutline:
    view = scope.view
    [(position, opened_at, family, reason)] = view.rows(
        "SELECT position, time, family, reason FROM segments WHERE segment = :key", key=segment
    )
    [(turns, last_at)] = view.rows(
        f"SELECT count(*), max(time) FROM turns WHERE segment = :key AND {CURRENT}", key=segment
    )
    return SegmentOutline(
        mark=str(Mark("s", position)),
        family=scope.names.family(family),
        reason=reason,
        active=segment == active_segment(scope, family),
        title=_first_request(view, segment),
        opened_at=to_datetime(opened_at),
        ended_at=to_datetime(max(opened_at, last_at or 0)),
        turns=turns,
        sessions=_sessions(view, segment),
        compactions=_compactions(view, segment),
        handoffs=list(map(_milestone, handoffs_where(view, "segment = :key", key=segment)[-_MOST_OF_A_KIND:])),
    )


def _first_request(view: View, segment: str) -> str:
    """A greeting or a stray word names nothing, so the first prompt of some length is preferred."""
    of_a_person = "segment = :key AND role = 'user' AND kind = 'message' AND agent IS NULL"
    titles = [_title(turn.content) for turn in turns_where(view, of_a_person, limit=3, key=segment)]
    return next((title for title in titles if count_tokens(title) >= _TELLING_TOKENS), titles[0] if titles else "")


def _sessions(view: View, segment: str) -> list[RuntimeSession]:
    joined = view.rows(
        f"SELECT session, time FROM segment_sessions WHERE segment = :key AND {VISIBLE} ORDER BY time, position",
        key=segment,
    )
    sessions = []
    for session, time in joined[-_MOST_OF_A_KIND:]:
        places = view.rows(
            f"""SELECT host, branch FROM sessions WHERE session = :id AND {VISIBLE}
                ORDER BY abs(time - :joined), position LIMIT 1""",
            id=session,
            joined=time,
        )
        host, branch = places[0] if places else (None, None)
        sessions.append(RuntimeSession(id=session, at=to_datetime(time), host=host, branch=branch))
    return sessions


def _compactions(view: View, segment: str) -> list[Milestone]:
    rows = view.rows(
        f"SELECT position, time, summary FROM compactions WHERE segment = :key AND {VISIBLE} ORDER BY time, position",
        key=segment,
    )
    return [
        Milestone(mark=str(Mark("e", position)), at=to_datetime(time), title=_title(summary or ""))
        for position, time, summary in rows[-_MOST_OF_A_KIND:]
    ]


def _milestone(handoff: Handoff) -> Milestone:
    return Milestone(mark=handoff.mark, at=to_datetime(handoff.time), title=title_of(handoff))


def title_of(handoff: Handoff) -> str:
    number, title = f"S{handoff.number}", handoff.title or handoff.entity or "untitled"
    return _title(title if number in title.split() else f"{number} · {title}")


def handoff_title(scope: Scope, mark: str) -> str | None:
    return next(map(title_of, handoffs_where(scope.view, "position = :at", at=Mark.read(mark).position)), None)


def _title(text: str) -> str:
    return clip(one_line(text), _TITLE_TOKENS)
