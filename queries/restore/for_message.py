"""The restore for a message: the handoff sections that match it, and turns where those match better.

A match brings its handoff's CONTEXT and STATE along, which are called its siblings here.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.passages import Quotable, excerpts, focused_excerpt
from continuity.analysis.text.tokens import count_tokens
from continuity.projections.derived.handoff import derive
from continuity.projections.derived.lines import Line, join_lines
from continuity.projections.tables.handoffs import handoffs_where
from continuity.queries.ranking.confidence import SECTIONS_LOADED, confidence_at
from continuity.queries.ranking.query import QueryVector, parse_query
from continuity.queries.ranking.sections import SectionMatch, SectionRanking, rank_sections
from continuity.queries.ranking.turns import Ranking, TurnMatch, rank_turns
from continuity.queries.restore.cuts import Cut, keep_best_items
from continuity.queries.restore.layout import Confidence, Outline, Part
from continuity.queries.restore.parts import AnyHandoff, AnySection, from_derived, from_saved, section_part
from continuity.queries.restore.quotes import derived_matches, quote_parts, quoted_turns
from continuity.queries.restore.recent_work import (
    Focus,
    count_handoffs,
    focus,
    newest_handoff,
    recency_of,
    recent_work,
    words_of,
)
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions
from continuity.queries.wording import age, counted, day

_QUOTED_TURNS = {"HIGH": 4, "MED": 6, "LOW": 8}
_NOISE_BELOW = 0.5  # of the best coverage
_MATCHES_SHARE, _LEAST_SHARE = 0.5, 0.05  # of the budget, for all saved matches together and for any one
_NEAR_MISS_TOKENS = 450


class _Found(NamedTuple):
    handoff: AnyHandoff
    section: AnySection
    coverage: float
    share: float
    cut: Cut

    @property
    def matched(self) -> bool:
        """Not so for a derived CONTEXT that only sets the scene for the quoted turns."""
        return self.coverage > 0 or not self.handoff.derived


def rank_both(scope: Scope, message: str, vector: QueryVector | None) -> tuple[SectionRanking, Ranking]:
    signals = focus(scope)
    query = parse_query(message, scope, vector, words_of(signals))
    return rank_sections(scope, query, signals.name), rank_turns(scope, query, max(_QUOTED_TURNS.values()))


def for_message(scope: Scope, message: str, vector: QueryVector | None) -> Outline:
    sections, turns = rank_both(scope, message, vector)
    found, confidence = _saved(scope, sections), sections.confidence
    quotes, near_misses = list[Part](), list[Part]()
    if better := _better_turns(turns, found):
        confidence = _confidence_in(turns.matches)
        better = better[: _QUOTED_TURNS[confidence]]
        quoted = quoted_turns(scope, better)
        quotes = list(quote_parts(scope, quoted, better, turns.weights))
        cut = partial(keep_best_items, turns.weights)
        derived = [_Found(*each, 0.15, cut) for each in derived_matches(scope, better, quoted, turns.weights)]
        # Beside a good turn, a section that shares a stray word with the message is only noise.
        found = [each for each in found if each.coverage >= _NOISE_BELOW * turns.reach]
        found = _merged(found, derived)[: SECTIONS_LOADED[confidence]]
    elif found:
        near_misses = list(_near_misses(scope, sections))
    else:
        outline = Outline(basis="the message, which nothing matches", is_measured=True)
        outline.parts = list(_open_threads(scope, outline, []))
        return outline

    matched = [
        section_part(
            scope, each.handoff, each.section, rank=rank if each.matched else None, share=each.share, cut=each.cut
        )
        for rank, each in enumerate(found, 1)
    ]
    cut_sibling = partial(focused_excerpt, {**turns.weights, **sections.weights}, {})
    siblings = [section_part(scope, *each, cut=cut_sibling, share=_LEAST_SHARE) for each in _siblings(found)]
    home = scope.within(better[0].turn.project if better else found[0].handoff.project, scope.family)
    outline = Outline(basis="the message", confidence=confidence, is_measured=True)
    threads = _open_threads(home, outline, [*matched, *siblings])
    outline.parts = [*quotes[:3], *matched, *quotes[3:], *threads, *near_misses, *siblings]
    if (left_out := count_handoffs(scope) - outline.saved_handoffs) > 0:
        outline.left_out = [counted(left_out, "saved handoff")]
    return outline


def matches_for_signals(scope: Scope, signals: Focus, shown: Outline, group: int) -> Iterator[Part]:
    """The sections that the entity and the hot concepts find, as far as they are not shown already."""
    ranking = rank_sections(scope, parse_query("", scope, None, words_of(signals)), signals.name)
    marks = {part.section.mark for part in shown.parts if part.section}
    found = [each for each in _saved(scope, ranking) if each.section.saved and each.section.saved.mark not in marks]
    part = partial(section_part, scope, group=group, cut=partial(focused_excerpt, ranking.weights, {}))
    for rank, each in enumerate(found, 1):
        yield part(each.handoff, each.section, rank=rank, share=0.12)
    for handoff, section in _siblings(found):
        if section.saved and section.saved.mark not in marks:
            yield part(handoff, section, share=0.04)


def _saved(scope: Scope, ranking: SectionRanking) -> list[_Found]:
    """Each match's share of the budget grows with its odds of being the one that was meant."""
    matches = ranking.matches
    handoffs = {position: _handoff_at(scope, position) for position in {match.handoff for match in matches}}
    odds = [math.exp((match.score - matches[0].score) / 2) for match in matches]
    return [
        _Found(
            handoffs[match.handoff],
            handoffs[match.handoff].sections[match.ordinal - 1],
            match.coverage,
            share=max(_MATCHES_SHARE * own / sum(odds), _LEAST_SHARE),
            cut=partial(focused_excerpt, ranking.weights, match.closeness),
        )
        for match, own in zip(matches, odds, strict=True)
    ]


def _handoff_at(scope: Scope, position: int) -> AnyHandoff:
    return from_saved(scope, handoffs_where(scope.view, "position = :at", at=position)[0])


def _better_turns(turns: Ranking, sections: Sequence[_Found]) -> list[TurnMatch]:
    best_section = max((each.coverage for each in sections), default=-1.0)
    return [match for match in turns.matches if match.repeats is None and match.coverage > best_section]


def _merged(saved: Sequence[_Found], derived: Sequence[_Found]) -> list[_Found]:
    """A derived section leads only where it matches better than every saved one."""
    derived = [each for each in derived if each.coverage >= _NOISE_BELOW * derived[0].coverage]
    ahead = [each for each in derived if all(each.coverage > other.coverage for other in saved)]
    return [*ahead[:1], *saved, *ahead[1:], *derived[len(ahead) :]]


def _confidence_in(matches: Sequence[TurnMatch]) -> Confidence:
    """As for sections, the rival that counts is the best match from elsewhere."""
    best = matches[0]
    rival = max((each.score for each in matches if each.turn.segment != best.turn.segment), default=-math.inf)
    return confidence_at(best.score - rival, max(match.coverage for match in matches[:3]))


def _near_misses(scope: Scope, ranking: SectionRanking) -> Iterator[Part]:
    """A line from each section that only just missed being loaded, so that the reader knows where else to look."""
    misses = [match for match in ranking.near_misses if not Supersessions.within(scope).of_section(match.section)]
    labels = [_near_miss_label(scope, match) for match in misses]
    texts = [
        Quotable(match.section.text, match.hedge, count_tokens(f"{label} [{match.section.mark}] ") + 1, match.closeness)
        for match, label in zip(misses, labels, strict=True)
    ]
    quotes = excerpts(texts, ranking.weights, _NEAR_MISS_TOKENS)
    quoted = [(match, label, quote) for match, label, quote in zip(misses, labels, quotes, strict=True) if quote]
    if lines := [Line(label, (match.section.mark,), one_line(quote)) for match, label, quote in quoted]:
        yield Part(order=(1,), heading="## NEAR MISSES", label="", text=join_lines(lines), share=0.25, lines=lines)


def _near_miss_label(scope: Scope, match: SectionMatch) -> str:
    [handoff] = handoffs_where(scope.view, "position = :at", at=match.handoff)
    project = "" if scope.projects else f"{scope.names.label(handoff.project)} "
    return f"- {project}{day(scope, handoff.written_at)}"


def _siblings(found: Sequence[_Found]) -> list[tuple[AnyHandoff, AnySection]]:
    taken = {(each.handoff.mark, each.section.ordinal) for each in found}
    handoffs = {each.handoff.mark: each.handoff for each in found}.values()
    # Of several by one name, the first with a heading will do; what comes before any heading is mostly metadata.
    return [
        (handoff, section)
        for handoff in handoffs
        for name in ("CONTEXT", "STATE")
        for section in sorted(handoff.named(name), key=lambda each: not (each.saved and each.saved.heading))[:1]
        if (handoff.mark, section.ordinal) not in taken
    ]


def _open_threads(scope: Scope, outline: Outline, shown: Sequence[Part]) -> Iterator[Part]:
    """Whatever was asked, the reader should know where the work stands."""
    handoffs = [from_saved(scope, newest)] if (newest := newest_handoff(scope)) else []
    for segment in recent_work(scope).leading[:1]:
        if (not newest or segment.recency > recency_of(scope, newest)) and (
            derived := derive(scope.view, segment.key, scope.projects)
        ):
            handoffs.append(from_derived(scope, derived))
    if handoffs:
        outline.opening = f"Last work here was {age(scope, handoffs[-1].written_at)}."
    taken = {part.order for part in shown}
    for handoff in handoffs:
        among_the_matches = any(part.handoff == handoff.mark for part in shown)
        for section in handoff.open_threads():
            part = section_part(scope, handoff, section, share=0.08)
            if part.order not in taken:
                yield part if among_the_matches else section_part(scope, handoff, section, caption="NEWEST", share=0.08)
