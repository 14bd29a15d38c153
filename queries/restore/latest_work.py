"""The restore with no message: the latest work and its age, what still bears on it, and a line for other work."""

from collections.abc import Iterator, Sequence
from itertools import islice

from continuity.projections.derived import wording as story_lines
from continuity.projections.derived.handoff import derive, first_request, setting_of
from continuity.projections.derived.lines import Line
from continuity.projections.tables.handoffs import Handoff, handoffs_where, last_saved_in
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.restore.layout import Outline, Part
from continuity.queries.restore.parts import AnyHandoff, chapter_part, derived_note, dotted, saved_note, setting_facts
from continuity.queries.restore.recent_work import (
    Focus,
    Stint,
    count_handoffs,
    focus,
    newest_handoff,
    recency_of,
    recent_work,
)
from continuity.queries.scope import Scope
from continuity.queries.wording import age, counted, day

_OTHER_FAMILIES = 6
_LEAST_TURNS = 12  # a shorter stint does not tell the whole story, so the one before it is told too
_EARLIER, _LATEST, _RELEVANT, _OTHER = range(4)


def brief(scope: Scope, branch: str | None) -> Outline:
    work = recent_work(scope)
    if scope.family and scope.project and not any(work):  # a new line of work starts from the project's latest
        return brief(scope.within(scope.project), branch)
    on_branch = _on_branch(scope, work.offered, branch)
    stints = _telling_stints(scope, on_branch or work.offered)
    newest = newest_handoff(scope)
    outline = Outline(basis="branch and recency" if on_branch else "recency")
    if not stints and not newest:
        outline.opening = (
            "Earlier work was set aside by a reset." if work.set_aside else "Nothing has been recorded yet."
        )
        return outline

    if newest and not on_branch and stints and recency_of(scope, newest) >= stints[0].recency and not newest.segment:
        stints = []
    notes = [note for stint in stints for note in _notes_of(scope, stint)]
    if newest and not stints:
        notes = [saved_note(scope, newest)]
    dated = [(stint.recency, stint.last_at) for stint in work.offered[:1]]
    _, last_at = max(dated + ([(recency_of(scope, newest), newest.written_at)] if newest else []))
    outline.opening = f"Last work here was {age(scope, last_at)}."
    if notes and age(scope, notes[0].written_at) != age(scope, last_at):
        outline.opening += f" The work that leads below is from {age(scope, notes[0].written_at)}."
    outline.confidence = "MED"

    latest = "LATEST ON THIS BRANCH" if on_branch else "LATEST"
    lead, *earlier = [
        [
            chapter_part(scope, note, chapter, group=_EARLIER if index else _LATEST, caption="" if index else latest)
            for chapter in note.by_urgency()
        ]
        for index, note in enumerate(notes)
    ] or [[]]
    standing = []
    if newest and newest.mark not in [note.mark for note in notes]:
        note = saved_note(scope, newest)
        caption = "NEWEST SAVED HANDOFF"
        standing = [
            chapter_part(scope, note, each, group=_RELEVANT, caption=caption, share=0.15)
            for each in note.open_threads()
        ]
    others = _other_families(work.offered, stints)
    outline.parts = [
        *lead[:5],
        *standing,
        *(part for parts in earlier for part in parts),
        *_other_work(scope, others),
        *lead[5:],
    ]
    _add_what_the_focus_finds(scope, outline, focus(scope))

    left_out = {
        "older segment": len(work.offered) - len(stints) - len(others),
        "saved handoff": count_handoffs(scope) - outline.saved_handoffs,
        "reset segment": len(work.set_aside),
    }
    outline.left_out = [counted(count, noun) for noun, count in left_out.items() if count > 0]
    return outline


def _on_branch(scope: Scope, stints: Sequence[Stint], branch: str | None) -> list[Stint]:
    if not branch:
        return []
    sql = f"SELECT session, min(time) FROM sessions WHERE branch = :branch AND {VISIBLE} GROUP BY session"
    entered = dict(scope.view.rows(sql, branch=branch))
    return [stint for stint in stints if entered.get(stint.session, stint.last_at + 1) <= stint.last_at]


def _telling_stints(scope: Scope, stints: Sequence[Stint]) -> list[Stint]:
    """The latest stint in which the agent did something, and those of its family that go with it."""
    answered = (stint for stint in islice(stints, 20) if _has_turns(scope, stint, "role = 'assistant'", 1))
    first = stints[0] if stints and _has_turns(scope, stints[0], "kind = 'message'", 1) else next(answered, None)
    if first is None:
        return list(stints[:1])
    own = [stint for stint in stints if stint.family == first.family and stint <= first]
    return own[:1] if _has_turns(scope, first, "TRUE", _LEAST_TURNS) else own[:2]


def _has_turns(scope: Scope, stint: Stint, condition: str, least: int) -> bool:
    within = f"segment = :segment AND {ON_THE_PATH} AND {condition}"
    return len(turns_where(scope.view, within, "", least, segment=stint.segment)) == least


def _notes_of(scope: Scope, stint: Stint) -> Iterator[AnyHandoff]:
    """Newest first: what happened after the segment's saved handoff, then that handoff."""
    if derived := derive(scope.view, stint.segment, scope.projects):
        yield derived_note(scope, derived)
    if handoff := last_saved_in(scope.view, stint.segment, scope.where_project, **scope.values):
        yield saved_note(scope, handoff)


def _other_families(stints: Sequence[Stint], told: Sequence[Stint]) -> list[Stint]:
    latest: dict[str, Stint] = {}
    for stint in stints:
        if not told or stint.family != told[0].family:
            latest.setdefault(stint.family, stint)
    return list(islice(latest.values(), _OTHER_FAMILIES))


def _other_work(scope: Scope, stints: Sequence[Stint]) -> Iterator[Part]:
    for index, stint in enumerate(stints):
        if first := first_request(scope.view, stint.segment, "+project = :project", project=stint.project):
            project = "" if scope.project else scope.names.label(stint.project)
            facts = [project, day(scope, stint.last_at), *setting_facts(setting_of(scope.view, first))]
            line = Line(dotted([*facts, story_lines.quoted(first, 24)]), (first.mark,))
            yield Part((_OTHER, index), "## OTHER WORK, in other sessions", "- ", str(line), lines=[line])


def _add_what_the_focus_finds(scope: Scope, outline: Outline, signals: Focus) -> None:
    nudges = [*filter(None, [signals.name]), *signals.hot_concepts]
    if not nudges or not count_handoffs(scope):
        return
    from continuity.queries.restore.for_message import matches_for_signals

    outline.parts += list(matches_for_signals(scope, nudges, outline, _RELEVANT))
    outline.basis += ", the entity" * bool(signals.name) + ", the hot concepts" * bool(signals.hot_concepts)


def whole_archive(scope: Scope) -> Outline:
    """Every handoff, saved or derived. Under a budget the newest are kept."""
    work = recent_work(scope)
    segments = [*(stint.segment for stint in work.offered), *(stint.segment for stint in work.set_aside)]
    derived = [
        each for segment in segments if (each := derive(scope.view, segment, scope.projects)) and each.story.has_prompt
    ]
    saved: list[Handoff] = handoffs_where(scope.view, scope.where_handoffs, **scope.values)
    notes = [*(saved_note(scope, each) for each in saved), *(derived_note(scope, each) for each in derived)]
    notes.sort(key=lambda note: (note.written_at, note.number, note.position), reverse=True)
    return Outline(
        basis="taking every handoff",
        confidence="HIGH" if notes else "LOW",
        parts=[chapter_part(scope, note, chapter) for note in notes for chapter in note.by_urgency()],
        opening=f"Last work here was {age(scope, notes[0].written_at)}." if notes else "Nothing has been recorded yet.",
    )
