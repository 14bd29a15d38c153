"""Ranks handoff sections: makes a shortlist, scores it by every signal, and decides how many to load."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from continuity.analysis.text.passages import SECTION_PASSAGE_TOKENS
from continuity.projections.tables.handoffs import HandoffSection, handoffs_where, sections_of
from continuity.projections.tables.search_lists import SECTIONS
from continuity.queries.ranking.confidence import SECTIONS_LOADED, confidence_in
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.entity import Steering
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.shortlist import Search, Shortlist
from continuity.queries.ranking.weights import SECTION_WEIGHTS
from continuity.queries.restore.layout import Confidence
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, successors_first

_SHORTLIST = 36
_SCENE = ("CONTEXT", "STATE")  # these come along with any match from their handoff
_HEDGE = 2.0
_SHORT = 20  # terms; a length counts from about here
_NEAR_MISSES = 12
_SAME_HANDOFF = 1.5  # taken from a section's score for each better match from its handoff


class SectionMatch(NamedTuple):
    section: HandoffSection
    score: float
    coverage: float  # the share of the query that its best passage holds
    signals: Mapping[str, float]
    closeness: Mapping[str, float]  # of its passages, where it has several

    @property
    def handoff(self) -> int:
        return self.section.handoff

    @property
    def ordinal(self) -> int:
        return self.section.ordinal

    @property
    def hedge(self) -> float:
        """Its score if the best matches are wrong. Shared words have then misled, so meaning counts more."""
        return (self.score + _HEDGE * sum(share for name, share in self.signals.items() if "meaning" in name)) / 2


class SectionRanking(NamedTuple):
    matches: Sequence[SectionMatch]  # the best first: as many as the confidence calls for, with repeats folded
    confidence: Confidence
    weights: Mapping[str, float]  # the worth of each term, for excerpts
    near_misses: Sequence[SectionMatch] = ()


def rank_sections(scope: Scope, query: Query, entity: str | None = None) -> SectionRanking:
    nothing = SectionRanking((), "LOW", {})
    corpus = Corpus.of(scope, SECTIONS)
    if not len(corpus):
        return nothing
    search = Search(scope, corpus, query)
    steering = Steering(scope, corpus, query, entity)
    search.found = search.found | steering.answers
    slots = search.shortlist(steering.lead(corpus), search.found, _SHORTLIST)
    if not len(slots):
        return nothing

    sections = _sections_at(scope, corpus.field("position", slots).tolist(), corpus.field("ordinal", slots).tolist())
    shortlist = Shortlist(search, slots, [f"{section.heading}\n{section.text}" for section in sections])
    superseded = np.array(list(map(bool, map(Supersessions.within(scope).of_section, sections))))
    signals = {
        "breadth": search.words.breadth(slots),
        "sentence": np.array([text.sentence for text in shortlist.text_signals]),
        "phrase": np.array([text.phrase for text in shortlist.text_signals]),
        "coverage": np.array([text.coverage for text in shortlist.text_signals]),
        "length": np.log1p(corpus.field("length", slots) / _SHORT),
        "title": search.words.aside[slots],
        "withdrawn": superseded,
        "only sets the scene": np.array([section.name in _SCENE for section in sections]),
        **steering.signals(sections),
    }
    shortlist.weigh(signals, SECTION_WEIGHTS)
    order = _distinct(shortlist, sections, shortlist.ranked(shortlist.evident | steering.answers[slots]))
    if not order:
        return nothing

    confidence = confidence_in(search, shortlist, order)
    matches = [
        SectionMatch(
            section=sections[index],
            score=float(shortlist.scores[index]),
            coverage=1 if steering.answers[slots[index]] else shortlist.text_signals[index].coverage,
            signals=shortlist.explained(index),
            closeness=shortlist.closeness(index, sections[index].text, SECTION_PASSAGE_TOKENS),
        )
        for index in _spread(shortlist, sections, order)
    ]
    matches = successors_first(matches, lambda match: match.section.mark, partial(_successors, scope))
    loaded = SECTIONS_LOADED[confidence]
    near_misses = (
        [] if confidence == "HIGH" else sorted(matches[loaded:], key=lambda match: -match.hedge)[:_NEAR_MISSES]
    )
    return SectionRanking(matches[:loaded], confidence, search.term_weights, near_misses)


def _successors(scope: Scope, match: SectionMatch) -> Iterator[SectionMatch]:
    """Where a whole handoff is named as the successor, its section of the same name stands for it."""
    for by in (each.by for each in Supersessions.within(scope).of_section(match.section) if each.by):
        if handoffs_where(scope.view, f"position = :at AND {scope.where_handoffs}", at=by.position, **scope.values):
            sections = sections_of(scope.view, by.position)
            namesake = next((each for each in sections if each.name == match.section.name), sections[0])
            section = next((each for each in sections if each.ordinal == by.ordinal), namesake)
            yield match._replace(section=section, signals={"replaces a match": round(match.score, 2)}, closeness={})


def _distinct(shortlist: Shortlist, sections: Sequence[HandoffSection], order: Sequence[int]) -> list[int]:
    texts, kept = shortlist.text_signals, list[int]()
    for index in order:
        digest = sections[index].digest
        if not any(sections[each].digest == digest or texts[index].repeats(texts[each]) for each in kept):
            kept.append(index)
    return kept


def _spread(shortlist: Shortlist, sections: Sequence[HandoffSection], order: Sequence[int]) -> list[int]:
    """If the best match is from the wrong handoff, so are its siblings; another handoff is the better hedge."""
    handoffs = [sections[index].handoff for index in order]
    scores = {
        index: shortlist.scores[index] - _SAME_HANDOFF * handoffs[:place].count(handoffs[place])
        for place, index in enumerate(order)
    }
    return sorted(order, key=lambda index: -scores[index])


def _sections_at(scope: Scope, handoffs: list[int], ordinals: list[int]) -> list[HandoffSection]:
    sql = "SELECT * FROM sections WHERE handoff = ? AND ordinal = ?"
    return [HandoffSection(*scope.view.db.execute(sql, key).fetchone()) for key in zip(handoffs, ordinals, strict=True)]
