"""The restore after a compaction or a resume: one family's exact words and results, which a summary would lose."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from continuity.analysis.text.cleaning import one_line
from continuity.projections.derived.handoff import DerivedHandoff, setting_of
from continuity.projections.derived.ledger import ledger_of
from continuity.projections.tables.turn_path import turn_path
from continuity.projections.view import VISIBLE
from continuity.queries.restore.layout import Outline, Part
from continuity.queries.restore.recent_work import RecentSegment, RecentWork, recent_work
from continuity.queries.restore.working_state import story_of, working_state
from continuity.queries.scope import Scope
from continuity.queries.wording import age, minute

_OTHER_TABS, _OTHER_FILES = 2, 5
_OWN, _OTHER = range(2)


def after_compaction(scope: Scope, session: str | None, *, compacting: bool = False) -> Outline:
    everyones = recent_work(scope.within(scope.project))
    family = scope.family or next((segment.family for segment in everyones.leading), None)
    own, is_own = _own_work(scope, everyones, family, session)
    outline = Outline(basis="this family's own latest turns")
    if (state := working_state(scope, own, is_own)) is None:
        outline.opening = "This line of work has no turns since its last reset."
        return outline

    began = state.story.exchanges[0].turns[0].time
    others = [segment for segment in everyones.offered if segment.family != family and segment.recency >= began]
    others = [segment for segment in others if not scope.keeps_out(segment.family)]
    after, summary = _last_compaction(scope, own, state, compacting)
    story = story_of(scope, state, _OWN, "", summary)
    # The tag and the opening say whose work this is, and its parts have never been listed as sections.
    outline.story = lambda *given: [replace(part, heading="", marks=(), section=None) for part in story(*given)]
    outline.parts, outline.parts_share = list(_other_tabs(scope, others)), 0.1
    outline.confidence = "HIGH"
    outline.opening = f"It is this tab's own work, last active {age(scope, state.last_turn.time)}."
    outline.attributes = {"branch": state.setting.branch, "after": after}
    return outline


def _own_work(
    scope: Scope, work: RecentWork, family: str | None, session: str | None
) -> tuple[list[RecentSegment], Callable[[str], bool]]:
    """The family's latest segments, and which of their sessions are this tab's.

    A session that /clear ended may be resumed. It then shares the family with its successor, and neither is the other.
    """
    offered, cleared = ([segment for segment in segments if segment.family == family] for segments in work)
    members = f"SELECT session FROM segment_sessions WHERE segment = :segment AND {VISIBLE} ORDER BY position"
    ended = {each for segment in cleared if session for (each,) in scope.view.rows(members, segment=segment.key)}
    own = scope.within(family=family)
    last_reset = (
        f"SELECT segment FROM segments WHERE {own.where} AND reason = 'reset' AND {VISIBLE} ORDER BY position DESC"
    )
    successor = scope.view.value(members, segment=scope.view.value(last_reset, **own.values)) if ended else None
    ended = ended - {successor} if successor else set()
    if session not in ended:
        return offered, lambda other: other not in ended
    ran_in = [
        segment for segment in (*offered, *cleared) if (session,) in scope.view.rows(members, segment=segment.key)
    ]
    return ran_in, lambda other: other == session


def _other_tabs(scope: Scope, segments: Sequence[RecentSegment]) -> Iterator[Part]:
    """Only the files that they changed: their words are not this tab's business."""
    for index, segment in enumerate(segments[:_OTHER_TABS]):
        turns, _ = turn_path(scope.view, [segment.key], scope.projects)
        setting = setting_of(scope.view, turns[-1])
        if files := list(ledger_of(scope.view, turns, setting.directory).files)[-_OTHER_FILES:]:
            branch = f", on {one_line(setting.branch)}," if setting.branch else ""
            changed = f"{', '.join(map(one_line, files))} ({minute(scope, segment.last_at)})"
            yield Part((_OTHER, index), "Other work, not this tab's:", f"- Another session{branch} changed ", changed)


def _last_compaction(
    scope: Scope, segments: Sequence[RecentSegment], state: DerivedHandoff, compacting: bool
) -> tuple[str | None, str]:
    """Its number and time, and the host's summary if no reply has followed it, so that it is the one in force.

    The one under way is counted too, unless the log has it: that is, unless it has one after the last reply.
    """
    sql = f"SELECT position, time, session, summary FROM compactions WHERE segment = :segment AND {VISIBLE}"
    rows = sorted(row for segment in segments for row in scope.view.rows(sql, segment=segment.key))
    turns = (turn for exchange in state.story.exchanges for turn in exchange.turns)
    last_reply = max((turn.origin for turn in turns if turn.role == "assistant"), default=0)
    fresh = [(session, summary) for position, _, session, summary in rows if position > last_reply]
    times = [time for _, time, _, _ in rows] + [scope.now] * (compacting and not fresh)
    summaries = [summary or "" for session, summary in fresh if session == state.last_turn.session]
    return f"compaction {len(times)}, {minute(scope, max(times))}" if times else None, "".join(summaries[-1:])
