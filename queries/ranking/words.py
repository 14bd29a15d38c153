"""Scores documents by the query's terms, with BM25 over the search index."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import orjson

from continuity.analysis.text.terms import is_unspaced
from continuity.projections.tables.search import ASIDE
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.query import Query

_MOST_TERMS = 64  # one bit each in `held`
_SATURATION, _LENGTH_PENALTY = 1.2, 0.3  # BM25's k1 and b. Long texts hold more answers, so b is low.
_ASIDE_COUNT = 0.25  # what a document counts for in a term's frequency, where the term is only beside its text
_LEAST_DOCUMENTS = 50  # in a smaller corpus every term would look common
_NAME_WORD = 0.1  # a speaker's name says who spoke, far more than what was said
_UNSEEN_PAIR = 0.25
_SHORTEST_ROOT, _LONGEST_ENDING = 4, 6


class _Term(NamedTuple):
    text: str
    weight: float
    worth: float  # its weight times its rarity
    slots: Array
    counts: Array
    aside: Array  # the slots that have it beside their text
    roots: Array


class Words:
    """Scores are arrays by slot, in units that depend little on the query's length or the corpus's size."""

    def __init__(self, corpus: Corpus, query: Query, names: Collection[str] = ()) -> None:
        self._corpus = corpus
        weights = {term: weight * (_NAME_WORD if term in names else 1) for term, weight in query.terms.items()}
        looked_up = _look_up(corpus, weights)
        # Terms that occur come first, since only they can tell documents apart.
        self._terms = sorted(looked_up, key=lambda term: (not len(term.slots) + len(term.aside), -term.worth))
        del self._terms[_MOST_TERMS:]
        self.worth = {term.text: term.worth for term in self._terms}
        self.total_worth = sum(map(_expected_worth, looked_up)) or 1.0

        self.held = np.zeros(len(corpus), np.uint64)
        self.matched = np.zeros(len(corpus), np.bool_)
        self.own, self.aside, self.kindred = np.zeros((3, len(corpus)), np.float32)
        for bit, term in enumerate(self._terms):
            self._add(term, np.uint64(1 << bit), term.text in query.asked)
        # The square root lets a strong match stand further above the rest than a weak one does.
        self.unit = 3 * math.sqrt(max(self.own.max(), self.aside.max(), self.kindred.max())) + 0.5
        for scores in (self.own, self.aside, self.kindred):
            scores /= self.unit

    def breadth(self, slots: Array) -> Array:
        """How many of the terms each document holds, rare or not."""
        return self._sum(self.held[slots], [term.weight for term in self._terms])

    def coverage(self, slots: Array, steps: Iterable[int] = ()) -> Array:
        """As `within`, but as a share of the whole query."""
        return self.within(slots, steps) * (self.unit / self.total_worth)

    def within(self, slots: Array, steps: Iterable[int]) -> Array:
        """The worth of the terms that each document holds together with those so many steps from it."""
        moved, same_thread = self._corpus.beside(slots[:, None], np.array([0, *steps]))
        held = np.bitwise_or.reduce(self.held[moved] * same_thread, axis=1)
        return self._sum(held, list(self.worth.values()))

    def share_held(self, terms: Collection[str]) -> Array:
        """By slot, the share of those terms' worth that it holds, in its text or beside it."""
        wanted = [term for term in self._terms if term.text in terms]
        shares = np.zeros(len(self._corpus), np.float32)
        total = sum(term.worth for term in wanted)
        for term in wanted:
            before = shares[term.aside]
            shares[term.slots] += term.worth / total
            shares[term.aside] = before + term.worth / total
        return shares

    def beside_text(self, term: str) -> Array:
        """The slots whose tool calls or results hold a term, which need not be the query's."""
        return self._corpus.occurrences(self._corpus.postings("term = :term", term=ASIDE + term), aside=True)[0]

    def of_threads(self, slots: Array) -> Array:
        """BM25 again, with each document's whole thread as one text."""
        corpus = self._corpus
        threads = len(corpus.thread_starts)
        scores = np.zeros(len(slots))
        for term in self._terms:
            counts = np.bincount(corpus.thread[term.slots], term.counts, threads)
            rarity = _rarity(int(np.count_nonzero(counts)), threads)
            scores += term.weight * rarity * _saturated(counts[corpus.thread[slots]], 1.0)
        return scores / self.unit

    def _add(self, term: _Term, bit: np.uint64, asked: bool) -> None:
        corpus = self._corpus
        relative_lengths = corpus.column("length")[term.slots] / corpus.mean_length
        self.own[term.slots] += term.worth * _saturated(term.counts, relative_lengths)
        self.held[term.slots] |= bit
        self.aside[term.aside[self.held[term.aside] & bit == 0]] += term.worth
        if not asked:
            return
        self.matched[term.slots] = self.matched[term.aside] = True
        if len(term.text) >= _SHORTEST_ROOT and term.text.isalpha():
            completions = _completions(corpus, term.text)
            self.matched[completions] = True  # a root alone is too often another word: `start` for `starter`
            kin = np.concatenate([completions, term.roots])
            kin = kin[self.held[kin] & bit == 0]
            holders = min(len(kin) + len(term.slots), corpus.spoken)
            self.kindred[kin] += term.weight * _rarity(holders, max(corpus.spoken, _LEAST_DOCUMENTS))

    def _sum(self, held: Array, values: list[float]) -> Array:
        bits = held[:, None] >> np.arange(len(values), dtype=np.uint64) & 1
        total: Array = (bits * np.array(values)).sum(axis=1) / self.unit
        return total


def _look_up(corpus: Corpus, weights: dict[str, float]) -> list[_Term]:
    wanted = orjson.dumps([*weights, *(ASIDE + term for term in weights), *chain(*map(_roots, weights))]).decode()
    postings = defaultdict(list)
    for row in corpus.postings("term IN (SELECT value FROM json_each(:wanted))", wanted=wanted):
        postings[row[0]].append(row)
    documents = max(corpus.spoken + _ASIDE_COUNT * (len(corpus) - corpus.spoken), _LEAST_DOCUMENTS)
    found = []
    for term, weight in weights.items():
        slots, counts = corpus.occurrences(postings[term])
        aside, _ = corpus.occurrences(postings[ASIDE + term], aside=True)
        roots, _ = corpus.occurrences([row for root in _roots(term) for row in postings[root]])
        rarity = _rarity(min(len(slots) + _ASIDE_COUNT * len(aside), documents), documents)
        found.append(_Term(term, weight, weight * rarity, slots, counts, aside, roots))
    return found


def _expected_worth(term: _Term) -> float:
    """A pair of characters that occurs nowhere mostly straddles two words, so little is missing without it."""
    return term.worth * (_UNSEEN_PAIR if not len(term.slots) and is_unspaced(term.text) else 1)


def _completions(corpus: Corpus, term: str) -> Array:
    """The slots with a longer word that the stemmer keeps apart from this one: `authenticate` for `auth`."""
    longer = "term > :term AND term < :term || char(0x10FFFF) AND length(term) <= :longest"
    rows = corpus.postings(longer, term=term, longest=len(term) + _LONGEST_ENDING)
    return corpus.occurrences([row for row in rows if row[0].isalpha()])[0]


def _roots(term: str) -> list[str]:
    """The shorter words that this one may be built on: `child` for `childhood`."""
    return [term[:length] for length in range(max(_SHORTEST_ROOT, len(term) - 4), len(term))] if term.isalpha() else []


def _rarity(holders: float, documents: float) -> float:
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def _saturated(counts: Array, relative_lengths: Array | float) -> Array:
    damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_lengths)
    scores: Array = counts * (_SATURATION + 1) / (counts + damping)
    return scores
