"""The restore for a message: the sections that match with their siblings, and turns where those match better."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from continuity.analysis.passages import excerpt
from continuity.analysis.speech import is_assent
from continuity.analysis.terms import terms
from continuity.projections.conversation import turn_after, turn_before
from continuity.projections.derived import derive
from continuity.projections.handoffs import handoffs_where
from continuity.projections.turns import Turn
from continuity.queries.phrasing import age, author, counted, day, is_abandoned
from continuity.queries.ranking.query import QueryVector, parse_query
from continuity.queries.ranking.sections import SectionMatch, rank_sections
from continuity.queries.ranking.turns import TurnMatch, rank_turns
from continuity.queries.recent_work import count_handoffs, focus, newest_handoff, recent_work
from continuity.queries.restore_layout import Confidence, Cut, Outline, Part
from continuity.queries.restore_parts import Chapter, Note, chapter_part, derived_note, dotted, saved_note
from continuity.queries.scope import Scope

_LOADED = {"HIGH": 2, "MED": 4, "LOW": 5}
_QUOTED_TURNS = {"HIGH": 4, "MED": 6, "LOW": 8}
_DERIVED_SEGMENTS = 2
_NOISE_BELOW = 0.6
_SPOKEN = "content != '' AND role = 'assistant'"


class _Found(NamedTuple):
    note: Note
    chapter: Chapter
    coverage: float


def answer(scope: Scope, message: str, vector: QueryVector | None) -> Outline:
    signals = focus(scope)
    query = parse_query(message, scope, vector, [*filter(None, [signals.name]), *signals.hot_concepts])
    sections = rank_sections(scope, query)
    turns = rank_turns(scope, query, max(_QUOTED_TURNS.values()))
    found, confidence = _saved(scope, sections.matches), sections.confidence
    weights = {**turns.weights, **sections.weights}
    quotes: list[Part] = []

    best_section = max((each.coverage for each in found), default=-1.0)
    better = [match for match in turns.matches if match.repeats is None and match.coverage > best_section]
    if better:
        confidence = _confidence_in(turns.matches)
        better = better[: _QUOTED_TURNS[confidence]]
        quotes = list(_quotes(scope, better, partial(_cut, turns.weights)))
        derived = _derived(scope, better, turns.weights)
        # Beside a good turn, a section that shares a stray word with the message is only noise.
        floor = _NOISE_BELOW * max(match.coverage for match in better)
        found, derived = ([each for each in some if each.coverage >= floor] for some in (found, derived))
        ahead = [each for each in derived if each.coverage > best_section]
        found = [*ahead[:1], *found, *ahead[1:], *derived[len(ahead) :]][: _LOADED[confidence]]
    if not found and not quotes:
        outline = Outline(basis="the message, which nothing matches")
        outline.parts = list(_open_threads(scope, outline, []))
        return outline

    cut = partial(_cut, weights)
    matched = [
        chapter_part(
            scope, note, chapter, rank=rank, cut=cut, share=0.15 if note.derived else 0.4 if rank == 1 else 0.2
        )
        for rank, (note, chapter, _) in enumerate(found, 1)
    ]
    siblings = [chapter_part(scope, note, chapter, cut=cut, share=0.05) for note, chapter in _siblings(found)]
    home = scope.within(better[0].turn.project if better else found[0].note.project, scope.family)
    outline = Outline(basis="the message", confidence=confidence)
    outline.parts = [*quotes[:3], *matched, *quotes[3:]]
    outline.parts += [*_open_threads(home, outline, [*matched, *siblings]), *siblings]
    if (left_out := count_handoffs(scope) - outline.saved_handoffs) > 0:
        outline.left_out = [counted(left_out, "saved handoff")]
    return outline


def matches_for_signals(scope: Scope, signals: Sequence[str], shown: Outline, group: int) -> Iterator[Part]:
    """The sections that the entity and the hot concepts find, as far as they are not shown already."""
    ranking = rank_sections(scope, parse_query("", scope, None, signals))
    marks = {part.section.mark for part in shown.parts if part.section}
    found = [
        each for each in _saved(scope, ranking.matches) if each.chapter.saved and each.chapter.saved.mark not in marks
    ]
    part = partial(chapter_part, scope, group=group, cut=partial(_cut, ranking.weights))
    for rank, (note, chapter, _) in enumerate(found, 1):
        yield part(note, chapter, rank=rank, share=0.12)
    for note, chapter in _siblings(found):
        if chapter.saved and chapter.saved.mark not in marks:
            yield part(note, chapter, share=0.04)


def _cut(weights: Mapping[str, float], text: str, tokens: int) -> str:
    return excerpt(text, weights, tokens)


def _saved(scope: Scope, matches: Sequence[SectionMatch]) -> list[_Found]:
    notes = {
        position: saved_note(scope, handoffs_where(scope.view, "position = :at", at=position)[0])
        for position in {match.handoff for match in matches}
    }
    return [
        _Found(notes[each.handoff], notes[each.handoff].chapters[each.ordinal - 1], each.coverage) for each in matches
    ]


def _derived(scope: Scope, matches: Sequence[TurnMatch], weights: Mapping[str, float]) -> list[_Found]:
    """The best section of each derived handoff that the best turns lie in, and then their others that match."""
    segments = list(dict.fromkeys(match.turn.segment for match in matches[:3] if match.turn.segment))
    handoffs = [derive(scope.view, segment, scope.projects) for segment in segments[:_DERIVED_SEGMENTS]]
    total = sum(weights.values()) or 1.0
    found = [
        _Found(note, chapter, sum(weights[term] for term in sorted(weights.keys() & terms(chapter.text))) / total)
        for note in (derived_note(scope, each) for each in handoffs if each and each.story.has_prompt)
        for chapter in note.chapters
    ]
    return sorted((each for each in found if each.coverage > 0.1), key=lambda each: -each.coverage)


def _confidence_in(matches: Sequence[TurnMatch]) -> Confidence:
    """As for sections, the rival that counts is the best match from elsewhere."""
    coverage = max(match.coverage for match in matches[:3])
    rival = max((each.coverage for each in matches if each.turn.segment != matches[0].turn.segment), default=0.0)
    return "HIGH" if coverage >= 0.75 and rival < 0.7 * coverage else "MED" if coverage >= 0.4 else "LOW"


def _siblings(found: Sequence[_Found]) -> list[tuple[Note, Chapter]]:
    taken = {(each.note.mark, each.chapter.ordinal) for each in found}
    notes = {each.note.mark: each.note for each in found}.values()
    return [
        (note, chapter)
        for note in notes
        for chapter in note.named("CONTEXT", "STATE")
        if (note.mark, chapter.ordinal) not in taken
    ]


def _quotes(scope: Scope, matches: Sequence[TurnMatch], cut: Cut) -> Iterator[Part]:
    turns = {turn.origin: turn for match in matches for turn in _with_its_other_half(scope, match.turn)}
    for index, turn in enumerate(turns.values()):
        remarks = [turn.about and f"on: {turn.about[:200]}", is_abandoned(scope, turn) and "abandoned by a rewind"]
        calls = "\n".join(f"{tool.name}: {tool.input}\n{tool.output or ''}" for tool in turn.tools if not turn.content)
        yield Part(
            order=(0, turn.time, 0, turn.origin, 0),
            heading=f"## {dotted([scope.names.label(turn.project), day(scope, turn.time), 'turns, word for word'])}",
            label=f"{', '.join([author(turn), *(each for each in remarks if each)])} [{turn.mark}]: ",
            text=turn.content or calls,
            share=0.2 if index < 3 else 0.08,
            cut=cut,
        )


def _with_its_other_half(scope: Scope, turn: Turn) -> list[Turn]:
    """An assent goes with its proposal, a proposal with its assent, and a question with its answer."""
    other = None
    if turn.role == "user" and is_assent(turn.content):
        other = turn_before(scope.view, turn, _SPOKEN)
    elif following := turn_after(scope.view, turn, "content != '' AND role != 'system'"):
        assents = turn.role == "assistant" and following.role == "user" and is_assent(following.content)
        answers = turn.role == "user" and following.role == "assistant" and not following.tools_json
        other = following if assents or answers else None
    return [turn, other] if other else [turn]


def _open_threads(scope: Scope, outline: Outline, shown: Sequence[Part]) -> Iterator[Part]:
    """Whatever was asked, the reader should know where the work stands."""
    notes = [saved_note(scope, newest)] if (newest := newest_handoff(scope)) else []
    for stint in recent_work(scope).offered[:1]:
        if (not newest or stint.last_at > newest.written_at) and (
            derived := derive(scope.view, stint.segment, scope.projects)
        ):
            notes.append(derived_note(scope, derived))
    if notes:
        outline.opening = f"Last work here was {age(scope, notes[-1].written_at)}."
    taken = {part.order for part in shown}
    for note in notes:
        among_the_matches = any(part.section and part.section.mark.split(".")[0] == note.mark for part in shown)
        for chapter in note.open_threads():
            part = chapter_part(scope, note, chapter, share=0.08)
            if part.order not in taken:
                yield part if among_the_matches else chapter_part(scope, note, chapter, caption="NEWEST", share=0.08)
