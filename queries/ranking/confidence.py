"""How sure the warm restore is of its best section, and so how many sections it loads.

The margin is taken against the best section of another handoff, since two of one handoff do not disagree.
"""

import math
from collections import Counter
from collections.abc import Sequence

from continuity.queries.ranking.shortlist import Search, Shortlist
from continuity.queries.restore.layout import Confidence

SECTIONS_LOADED: dict[Confidence, int] = {"HIGH": 2, "MED": 4, "LOW": 5}

_HIGH_MARGIN, _MED_MARGIN = 3.0, 1.8
_ANCHOR_HIT, _NEIGHBOURS = 0.1, 0.8
_ANCHORS, _CONFUSERS = 5, 3
_HIGH_COVERAGE, _MED_COVERAGE = 0.4, 0.2  # a text may lead by far and still answer little of the message


def confidence_in(search: Search, shortlist: Shortlist, order: Sequence[int]) -> Confidence:
    return confidence_at(_margin(search, shortlist, order), shortlist.text_signals[order[0]].coverage)


def confidence_at(margin: float, coverage: float) -> Confidence:
    if margin >= _HIGH_MARGIN and coverage >= _HIGH_COVERAGE:
        return "HIGH"
    return "MED" if margin >= _MED_MARGIN and coverage >= _MED_COVERAGE else "LOW"


def _margin(search: Search, shortlist: Shortlist, order: Sequence[int]) -> float:
    handoffs = search.corpus.thread[shortlist.slots]
    best = order[0]
    rival = next((index for index in order if handoffs[index] != handoffs[best]), None)
    if rival is None:
        return math.inf
    term_sets = [shortlist.text_signals[index].terms for index in order]
    holders = Counter(term for terms in term_sets for term in terms)
    rarity = {term: math.log(1 + len(term_sets) / count) for term, count in holders.items()}

    def standing(index: int) -> float:
        anchors = _anchors(shortlist.text_signals[index].terms, term_sets, rarity)
        hits = len(search.query.asked.intersection(anchors))
        return float(shortlist.scores[index]) + _ANCHOR_HIT * hits + _NEIGHBOURS * _neighbours(search, shortlist, index)

    return standing(best) - standing(rival)


def _anchors(terms: frozenset[str], term_sets: Sequence[frozenset[str]], rarity: dict[str, float]) -> list[str]:
    """The terms that best tell a section from its confusers: the shortlisted sections most like it."""
    others = [each for each in term_sets if each is not terms]
    others.sort(key=lambda other: -math.fsum(rarity[term] for term in terms & other) / math.sqrt(len(other) or 1))
    confusers = others[:_CONFUSERS]
    worth = {term: rarity[term] * (1 - sum(term in each for each in confusers) / _CONFUSERS) for term in terms}
    return sorted(terms, key=lambda term: (-worth[term], term))[:_ANCHORS]


def _neighbours(search: Search, shortlist: Shortlist, index: int) -> float:
    """The mean word score of the sections within two places of this one in its handoff."""
    slot = shortlist.slots[index : index + 1]
    beside = [search.corpus.beside(slot, step) for step in (-2, -1, 1, 2)]
    scores = [float(search.words.own[moved[0]]) for moved, same_handoff in beside if same_handoff[0]]
    return sum(scores) / max(len(scores), 1)
