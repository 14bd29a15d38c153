"""Ranks handoff sections: a shortlist, every signal for those, and a gate on how many to load."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from continuity.analysis.passages import SECTION_PASSAGE_TOKENS
from continuity.projections.handoffs import HandoffSection
from continuity.projections.search_lists import SECTIONS
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.gate import SECTIONS_LOADED, Confidence, confidence_in
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.search import Search, Shortlist
from continuity.queries.ranking.weights import SECTION_WEIGHTS
from continuity.queries.replaced import Replacements
from continuity.queries.scope import Scope

_SHORTLIST = 25
_SAME_HANDOFF = 1.0  # taken from a section's score for each better match from its handoff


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


class SectionRanking(NamedTuple):
    matches: Sequence[SectionMatch]  # the best first: as many as the gate lets through, with repeats folded
    confidence: Confidence
    weights: Mapping[str, float]  # the worth of each term, for excerpts


def rank_sections(scope: Scope, query: Query) -> SectionRanking:
    nothing = SectionRanking((), "LOW", {})
    corpus = Corpus.of(scope, SECTIONS)
    if not len(corpus):
        return nothing
    search = Search(scope, corpus, query)
    slots = search.shortlist(0, search.found, _SHORTLIST)
    if not len(slots):
        return nothing

    sections = _sections_at(scope, corpus.field("position", slots).tolist(), corpus.field("ordinal", slots).tolist())
    shortlist = Shortlist(search, slots, [f"{section.heading}\n{section.text}" for section in sections])
    replaced = np.array(list(map(bool, map(Replacements(scope).of_section, sections))))
    shortlist.weigh({"title": search.words.aside[slots], "withdrawn": replaced}, SECTION_WEIGHTS)
    order = _distinct(shortlist, sections, shortlist.ranked(shortlist.evident))
    if not order:
        return nothing

    confidence = confidence_in(search, shortlist, order)
    matches = [
        SectionMatch(
            section=sections[index],
            score=float(shortlist.scores[index]),
            coverage=shortlist.readings[index].coverage,
            signals=shortlist.explained(index),
            closeness=shortlist.closeness(index, sections[index].text, SECTION_PASSAGE_TOKENS),
        )
        for index in _spread(shortlist, sections, order)[: SECTIONS_LOADED[confidence]]
    ]
    return SectionRanking(matches, confidence, search.term_weights)


def _distinct(shortlist: Shortlist, sections: Sequence[HandoffSection], order: Sequence[int]) -> list[int]:
    readings, kept = shortlist.readings, list[int]()
    for index in order:
        digest = sections[index].digest
        if not any(sections[each].digest == digest or readings[index].repeats(readings[each]) for each in kept):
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
