"""What turns and sections are ranked by alike: a weighted sum of named signals over a shortlist."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from continuity.analysis.passages import sentences
from continuity.analysis.terms import terms
from continuity.events.times import DAY
from continuity.queries.ranking.catalogue import Array
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.words import Words

Signals = dict[str, Array]

_LONGEST_READ = 40_000  # characters; past these a document is known by the index alone
_DATE_REACH = 7 * DAY
_SEARCHED_FOR_DISTINCT = 25  # times the shortlist's size


class Reading(NamedTuple):
    """What only a document's text can tell."""

    sentence: float  # the worth of the query's terms in its best sentence
    phrase: float  # the worth of those that stand side by side, as they do in the query
    coverage: float  # the share of the query that its best three sentences in a row hold
    terms: frozenset[str]


def read(text: str, query: Query, words: Words) -> Reading:
    parts = [terms(sentence) for sentence in sentences(text[:_LONGEST_READ])] or [[]]
    worth = words.worth
    found = [worth.keys() & part for part in parts]

    def total(held: set[str]) -> float:
        return sum(worth[term] for term in worth if term in held) if held else 0.0

    pairs = {pair for part, held in zip(parts, found, strict=True) if len(held) > 1 for pair in pairwise(part)}
    phrases = sorted(query.phrases & pairs)
    runs = (set().union(*found[start : start + 3]) for start, held in enumerate(found) if held)
    return Reading(
        sentence=max(total(held) + len(held) for held in found) / words.unit,
        phrase=sum(min(worth.get(first, 0), worth.get(second, 0)) for first, second in phrases) / words.unit,
        coverage=max(map(total, runs), default=0) / words.total_worth,
        terms=frozenset().union(*parts),
    )


def word_signals(corpus: Corpus, words: Words, slots: Array, readings: Sequence[Reading]) -> Signals:
    return {
        "words": words.own[slots],
        "related words": words.kindred[slots],
        "breadth": words.breadth(slots),
        "sentence": np.array([reading.sentence for reading in readings]),
        "phrase": np.array([reading.phrase for reading in readings]),
        "thread": words.of_threads(slots),
        "best in thread": np.maximum.reduceat(words.own, corpus.thread_starts)[corpus.thread[slots]],
        "length": np.log1p(corpus.field("length", slots)),
    }


def date_closeness(corpus: Corpus, query: Query) -> Array:
    """By slot: one within a period that the query names, and fading on either side of it."""
    closeness = np.zeros(len(corpus), np.float32)
    if not query.periods:
        return closeness
    dated = corpus.column("dated")
    earliest, latest = dated.min() - 5 * _DATE_REACH, dated.max() + 5 * _DATE_REACH
    for start, end in query.periods:
        if start < latest and end > earliest:
            distance = np.maximum(start - dated, dated - end + 1).astype(np.float32)
            # Things are often told some days after they happen, or planned some days before.
            np.maximum(closeness, np.where(distance > 0, 0.6 * np.exp(-distance.clip(0) / _DATE_REACH), 1), closeness)
    return closeness


def shortlist(corpus: Corpus, scores: Array, eligible: Array, size: int, copies: int = 0) -> Array:
    """The best eligible slots with distinct texts, and so many of the best that repeat one of them."""
    slots = np.flatnonzero(eligible)
    if len(slots) > (searched := _SEARCHED_FOR_DISTINCT * size):
        found = scores[slots]
        slots = slots[found >= np.partition(found, -searched)[-searched]]
    slots = slots[best_first(corpus, slots, scores[slots])]
    distinct = np.zeros(len(slots), np.bool_)
    distinct[np.unique(corpus.field("digest", slots), return_index=True)[1]] = True
    return np.concatenate([slots[distinct][:size], slots[~distinct][:copies]])


def best_first(corpus: Corpus, slots: Array, scores: Array) -> Array:
    """The order of those slots by score. Of equals, the later comes first."""
    return np.lexsort((-corpus.documents[slots], -corpus.field("dated", slots), -scores))


def weighted(signals: Signals, weights: Mapping[str, float]) -> Signals:
    return {name: weights[name] * values.astype(np.float64) for name, values in signals.items()}


def summed(signals: Signals) -> Array:
    total: Array = np.sum(list(signals.values()), axis=0)
    return total


def explained(signals: Signals, index: int) -> dict[str, float]:
    """What each signal adds to one document's score, the largest first."""
    shares = {name: round(float(values[index]), 2) for name, values in signals.items()}
    return {name: shares[name] for name in sorted(shares, key=lambda name: -abs(shares[name])) if shares[name]}


def is_repeat(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether two texts have so many terms in common that the second adds next to nothing."""
    return len(second) > 0 and len(first & second) >= 0.9 * max(len(first), len(second))
