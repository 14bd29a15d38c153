"""The restores with no message: the latest work with a line for each other family, or else every handoff."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from continuity.projections.derived.handoff import DerivedHandoff, derive, first_request, setting_of
from continuity.projections.derived.lines import Line
from continuity.projections.story import wording
from continuity.projections.tables.clock import Clock
from continuity.projections.tables.handoffs import Handoff, handoffs_where, last_saved_in
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.restore.layout import Outline, Part
from continuity.queries.restore.parts import dotted, from_derived, from_saved, section_part, setting_facts
from continuity.queries.restore.recent_work import (
    Focus,
    RecentSegment,
    count_handoffs,
    focus,
    newest_handoff,
    recency_of,
    recent_work,
)
from continuity.queries.restore.working_state import story_of, working_state
from continuity.queries.scope import Scope
from continuity.queries.wording import age, counted, day

_OTHER_FAMILIES = 6
# Of the budget, where there is a session to tell as well. Either takes what the other leaves unused.
_SHARE_OF_A_LATER_HANDOFF, _SHARE_OF_THE_REST = 0.7, 0.3
_LATEST, _EARLIER, _RELEVANT, _OTHER = range(4)


# A door's word on how the repository has moved since a time, given the work's own commits and files.
Ground = Callable[[int, Sequence[str], Sequence[str]], str]


def latest_work(scope: Scope, branch: str | None, ground: Ground | None = None) -> Outline:
    work = recent_work(scope)
    leading = work.leading
    on_branch = _on_branch(scope, leading, branch)
    if on_branch and (later := _on_unknown_branch(scope, leading[: leading.index(on_branch[0])])):
        on_branch, segments = [], _telling_segments(scope, [*later, *on_branch])
    else:
        segments = _telling_segments(scope, on_branch or leading)
    newest = newest_handoff(scope)
    outline = Outline(basis="branch and recency" if on_branch else "recency")
    if not segments and not newest:
        outline.opening = (
            "Earlier work was set aside by a reset." if work.set_aside else "Nothing has been recorded yet."
        )
        return outline

    state = working_state(scope, segments)
    saved = _saved_with(scope, segments, None if on_branch else newest)
    dated = [(segment.recency, segment.last_at) for segment in leading[:1]]
    _, last_at = max(dated + ([(recency_of(scope, newest), newest.written_at)] if newest else []))
    outline.opening = f"Last work here was {age(scope, last_at)}."
    if on_branch and segments and age(scope, segments[0].last_at) != age(scope, last_at):
        outline.opening += f" The work that leads below is from {age(scope, segments[0].last_at)}."
    if ground and (moved := _ground_under(state, last_at, ground)):
        outline.opening += f" {moved}"
    outline.confidence = "MED"

    latest = "LATEST ON THIS BRANCH" if on_branch else "LATEST"
    saved_leads = bool(saved and not (state and _has_gone_on(scope, state, saved)))
    if state:
        outline.story = story_of(scope, state, *((_EARLIER, "") if saved_leads else (_LATEST, latest)))
        outline.parts_share = _SHARE_OF_A_LATER_HANDOFF if saved_leads else _SHARE_OF_THE_REST
    own = []
    if saved:
        handoff = from_saved(scope, saved)
        group, caption = (_LATEST, latest) if saved_leads else (_EARLIER, "")
        own = [section_part(scope, handoff, each, group=group, caption=caption) for each in handoff.by_urgency()]
    standing = []
    if newest and not (saved and saved.mark == newest.mark):
        handoff = from_saved(scope, newest)
        caption = "NEWEST SAVED HANDOFF"
        standing = [
            section_part(scope, handoff, each, group=_RELEVANT, caption=caption, share=0.15)
            for each in handoff.open_threads()
        ]
    others = _other_families(work.offered, segments)
    outline.parts = [*own[:5], *standing, *_other_work(scope, others), *own[5:]]
    _add_what_the_focus_finds(scope, outline, focus(scope))

    told = {turn.segment for exchange in state.story.exchanges for turn in exchange.turns} if state else set()
    left_out = {
        "older segment": sum(segment.key not in told for segment in work.offered) - len(others),
        "saved handoff": count_handoffs(scope) - outline.saved_handoffs,
        "reset segment": len(work.set_aside),
    }
    outline.left_out = [counted(count, noun) for noun, count in left_out.items() if count > 0]
    return outline


def _ground_under(state: DerivedHandoff | None, last_at: int, ground: Ground) -> str:
    if state is None:
        return ground(last_at, [], [])
    ledger = state.story.ledger
    return ground(state.last_turn.time, [each.commit for each in ledger.entries if each.commit], list(ledger.files))


def _on_branch(scope: Scope, segments: Sequence[RecentSegment], branch: str | None) -> list[RecentSegment]:
    if not branch:
        return []
    sql = f"SELECT session, min(time) FROM sessions WHERE branch = :branch AND {VISIBLE} GROUP BY session"
    entered = dict(scope.view.rows(sql, branch=branch))
    return [segment for segment in segments if entered.get(segment.session, segment.last_at + 1) <= segment.last_at]


def _on_unknown_branch(scope: Scope, segments: Sequence[RecentSegment]) -> list[RecentSegment]:
    """Some hosts never tell the branch, and their work may well be on this one."""
    sql = f"SELECT session FROM sessions WHERE {VISIBLE} GROUP BY session HAVING count(host) AND NOT count(branch)"
    unknown = {session for (session,) in scope.view.rows(sql)} if segments else set()
    return [segment for segment in segments if segment.session in unknown]


def _telling_segments(scope: Scope, segments: Sequence[RecentSegment]) -> list[RecentSegment]:
    """The latest segment in which the agent did something, and those of its family that go with it."""
    answered = (segment for segment in islice(segments, 20) if _has_turns(scope, segment, "role = 'assistant'", 1))
    first = segments[0] if segments and _has_turns(scope, segments[0], "kind = 'message'", 1) else next(answered, None)
    if first is None:
        return list(segments[:1])
    return [segment for segment in segments if segment.family == first.family and segment <= first]


def _has_turns(scope: Scope, segment: RecentSegment, condition: str, least: int) -> bool:
    within = f"segment = :segment AND {ON_THE_PATH} AND {condition}"
    return len(turns_where(scope.view, within, "", least, segment=segment.key)) == least


def _saved_with(scope: Scope, segments: Sequence[RecentSegment], newest: Handoff | None) -> Handoff | None:
    """The saved handoff that belongs to the latest work: one that came after it, or one that was saved in it."""
    if newest and (not segments or (not newest.segment and recency_of(scope, newest) >= segments[0].recency)):
        return newest
    within = (last_saved_in(scope.view, segment.key, scope.where_project, **scope.values) for segment in segments[:2])
    return next(filter(None, within), None)


def _has_gone_on(scope: Scope, state: DerivedHandoff, saved: Handoff) -> bool:
    """Whether the person asked for more after the handoff was saved in their session."""
    clock = Clock(scope.view)
    since = (clock.recency(saved.position, saved.time), saved.position)
    prompts = (exchange.prompt for exchange in state.story.exchanges if exchange.prompt)
    return bool(saved.segment) and any((prompt.time, prompt.origin) > since for prompt in prompts)


def _other_families(segments: Sequence[RecentSegment], told: Sequence[RecentSegment]) -> list[RecentSegment]:
    """The latest segment of each. However many runs programs have made, only the newest is listed, and last."""
    latest: dict[str, RecentSegment] = {}
    for segment in segments:
        if not told or segment.family != told[0].family:
            latest.setdefault(segment.family, segment)
    runs = [segment for segment in latest.values() if segment.automated]
    return [*(segment for segment in latest.values() if not segment.automated), *runs[:1]][:_OTHER_FAMILIES]


def _other_work(scope: Scope, segments: Sequence[RecentSegment]) -> Iterator[Part]:
    for index, segment in enumerate(segments):
        if first := first_request(scope.view, segment.key, "+project = :project", project=segment.project):
            project = "" if scope.project else scope.names.label(segment.project)
            facts = [project, day(scope, segment.last_at), *setting_facts(setting_of(scope.view, first))]
            line = Line(dotted([*facts, wording.quoted(first, 24)]), (first.mark,))
            yield Part((_OTHER, index), "## OTHER WORK, in other sessions", "- ", str(line), lines=[line])


def _add_what_the_focus_finds(scope: Scope, outline: Outline, signals: Focus) -> None:
    if not (signals.name or signals.hot_concepts) or not count_handoffs(scope):
        return
    from continuity.queries.restore.for_message import matches_for_signals

    outline.parts += list(matches_for_signals(scope, signals, outline, _RELEVANT))
    outline.basis += ", the entity" * bool(signals.name) + ", the hot concepts" * bool(signals.hot_concepts)


def whole_archive(scope: Scope) -> Outline:
    """Every handoff, saved or derived. Under a budget the newest are kept."""
    work = recent_work(scope)
    segments = [*work.offered, *work.set_aside]
    derived = [
        each
        for segment in segments
        if (each := derive(scope.view, segment.key, scope.projects)) and each.story.has_prompt
    ]
    saved: list[Handoff] = handoffs_where(scope.view, scope.where_handoffs, **scope.values)
    handoffs = [*(from_saved(scope, each) for each in saved), *(from_derived(scope, each) for each in derived)]
    handoffs.sort(key=lambda handoff: (handoff.written_at, handoff.number, handoff.position), reverse=True)
    return Outline(
        basis="taking every handoff",
        confidence="HIGH" if handoffs else "LOW",
        parts=[section_part(scope, handoff, section) for handoff in handoffs for section in handoff.by_urgency()],
        opening=f"Last work here was {age(scope, handoffs[0].written_at)}."
        if handoffs
        else "Nothing has been recorded yet.",
    )
