"""Ranks handoff sections: a shortlist by the rarity of shared terms, every signal for those, and the gate."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from continuity.projections.handoffs import HandoffSection
from continuity.projections.search import SECTIONS
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.signals import (
    best_first,
    date_closeness,
    explained,
    is_repeat,
    read,
    shortlist,
    summed,
    weighted,
    word_signals,
)
from continuity.queries.ranking.weights import SECTION_WEIGHTS
from continuity.queries.ranking.words import Words
from continuity.queries.scope import Scope

Confidence = Literal["HIGH", "MED", "LOW"]

_SHORTLIST = 30
_SECTIONS_LOADED = {"HIGH": 2, "MED": 4, "LOW": 5}


class SectionMatch(NamedTuple):
    section: HandoffSection
    score: float
    coverage: float  # the share of the query that its best passage holds
    signals: Mapping[str, float]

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
    corpus = Corpus.of(scope, SECTIONS)
    if not len(corpus):
        return SectionRanking((), "LOW", {})
    words = Words(corpus, query)
    dated = date_closeness(corpus, query)
    rough = 4 * words.own + words.aside + words.kindred + 4 * dated
    slots = shortlist(corpus, rough, words.matched | (dated == 1), _SHORTLIST)
    if not len(slots):
        return SectionRanking((), "LOW", words.worth)
    sections = _sections_at(scope, corpus.field("position", slots).tolist(), corpus.field("ordinal", slots).tolist())
    readings = [read(f"{section.heading}\n{section.text}", query, words) for section in sections]
    signals = word_signals(corpus, words, slots, readings) | {"title": words.aside[slots], "date": dated[slots]}
    signals = weighted(signals, SECTION_WEIGHTS)
    scores = summed(signals)
    kept: list[int] = []
    for index in best_first(corpus, slots, scores).tolist():
        if not any(is_repeat(readings[each].terms, readings[index].terms) for each in kept):
            kept.append(index)
    matches = [SectionMatch(sections[i], float(scores[i]), readings[i].coverage, explained(signals, i)) for i in kept]
    rival = next((match.score for match in matches if match.handoff != matches[0].handoff), 0.0)
    margin = matches[0].score - rival
    confidence: Confidence = "HIGH" if margin > 2 else "MED" if margin > 0.8 else "LOW"
    return SectionRanking(matches[: _SECTIONS_LOADED[confidence]], confidence, words.worth)


def _sections_at(scope: Scope, handoffs: list[int], ordinals: list[int]) -> list[HandoffSection]:
    sql = "SELECT * FROM sections WHERE handoff = ? AND ordinal = ?"
    return [HandoffSection(*scope.view.db.execute(sql, key).fetchone()) for key in zip(handoffs, ordinals, strict=True)]
