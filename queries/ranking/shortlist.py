"""The two steps of every ranking: a cheap search picks a shortlist, and a weighted sum of signals orders it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from continuity.analysis.models.embedding import embedded_passages
from continuity.events.times import DAY
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.meaning import Nearness, Space
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.text_signals import TextSignals
from continuity.queries.ranking.words import Words
from continuity.queries.scope import Scope

Signals = dict[str, Array]

_DATE_REACH = 7 * DAY
_NEAR, _CLOSE = 0.3, 0.5
_STRAY_WORD, _MOST_WORDS = 0.35, 0.7  # shares of the query
_OTHER_WORDS, _OWN_WORDS = 0.25, 0.5  # shares of the query in the best passage
_READ_FOR_COVERAGE = 10
_PARAPHRASE_FOCUS = 2
_ROUGH_MEANING = 20
_NEAR_A_DATE = 0.6
_SEARCHED_FOR_DISTINCT = 20  # times the shortlist's size


class Search:
    """What is cheap to know of every document, as arrays by slot."""

    def __init__(self, scope: Scope, corpus: Corpus, query: Query, names: Collection[str] = ()) -> None:
        self.corpus = corpus
        self.query = query
        self.words = Words(corpus, query, names)
        self.dated = _date_closeness(corpus, query)
        self.found = self._matches()
        self.space = query.vector and Space.of(scope.view, corpus, query.vector.model, len(query.vector.values))

    @property
    def term_weights(self) -> dict[str, float]:
        return {term: worth / self.words.unit for term, worth in self.words.worth.items()}

    def shortlist(self, context: Array | float, eligible: Array, size: int, copies: int = 0) -> Array:
        """The slots that deserve a closer look: the best by words and, beside them, the best by meaning."""
        words = self.words
        rough = 4 * (words.own + self.dated)
        for scores in (words.aside, words.kindred, context):
            rough += scores
        chosen = self._best_distinct(rough, eligible, size, copies)
        if self.space and self.query.vector:
            rough += _ROUGH_MEANING * self.query.vector.trust * self.space.estimates(self.query.vector)
            chosen = np.union1d(chosen, self._best_distinct(rough, self.space.events > 0, size, copies))
        return chosen

    def _matches(self) -> Array:
        """By its date alone a document matches only where none of that date has the query's words."""
        matched, in_period = self.words.matched, self.dated == 1
        both = np.flatnonzero(matched & in_period)
        return matched if self.words.coverage(both).max(initial=0) >= _MOST_WORDS else matched | in_period

    def _best_distinct(self, scores: Array, eligible: Array, size: int, copies: int) -> Array:
        """The best eligible slots with distinct texts, and so many of the best that repeat one of them."""
        if np.count_nonzero(eligible) > (searched := _SEARCHED_FOR_DISTINCT * size):
            eligible = eligible & (scores >= np.partition(scores[eligible], -searched)[-searched])
        slots = np.flatnonzero(eligible)
        slots = slots[self.corpus.best_first(slots, scores[slots])]
        distinct = np.zeros(len(slots), np.bool_)
        distinct[np.unique(self.corpus.digests[slots], return_index=True)[1]] = True
        return np.concatenate([slots[distinct][:size], slots[~distinct][:copies]])


class Shortlist:
    """Some documents, with everything that is known of them, as arrays by their index in `slots`."""

    def __init__(self, search: Search, slots: Array, texts: Sequence[str]) -> None:
        self._search = search
        self.slots = slots
        self.text_signals = [TextSignals(text, search.query, search.words) for text in texts]
        self._nearness: Sequence[Nearness | None] = [None] * len(slots)
        if search.space and search.query.vector:
            self._nearness = search.space.nearness(search.query.vector, slots)
        convincing = np.array([bool(each and each.convincing) for each in self._nearness])
        self.evident: Array = (search.found[slots] | convincing) & (convincing.any() or not self._is_stray())
        self._paraphrased = 0.0
        self._shares: Signals = {}
        self.scores: Array = np.zeros(len(slots))

    def weigh(self, own_signals: Signals, weights: Mapping[str, float]) -> None:
        signals = self._word_signals() | self._meaning_signals() | own_signals
        self._shares = {name: weights[name] * signals[name].astype(np.float64) for name in weights if name in signals}
        self.scores = np.sum(list(self._shares.values()), axis=0)

    def put_ahead(self, signal: str, strengths: Array, lead: float) -> None:
        """At full strength a document leads all that have none, and keeps its place among its like."""
        behind = (self.scores[strengths == 0].max(initial=self.scores.min()) - self.scores).clip(0)
        self._shares[signal] = strengths * (lead + behind - behind / (behind + lead))
        self.scores = self.scores + self._shares[signal]

    def ranked(self, admitted: Array) -> list[int]:
        order = self._search.corpus.best_first(self.slots, self.scores)
        return list(order[admitted[order]].tolist())

    def explained(self, index: int) -> dict[str, float]:
        """What each signal adds to one document's score, the largest first."""
        shares = {name: round(values.item(index), 2) for name, values in self._shares.items()}
        return {name: shares[name] for name in sorted(shares, key=lambda name: -abs(shares[name])) if shares[name]}

    def closeness(self, index: int, text: str, passage_tokens: int) -> dict[str, float]:
        """Of each passage of a long text, for choosing an excerpt."""
        nearness = self._nearness[index]
        if nearness is None or len(nearness.passages) == 1:
            return {}
        closeness = nearness.passages * (1 + _PARAPHRASE_FOCUS * self._paraphrased)
        return dict(zip(embedded_passages(text, passage_tokens), closeness.tolist(), strict=False))

    def paraphrase_signal(self) -> Signals:
        """Meaning alone, as far as the query seems to be in other words than its answer."""
        if not any(self._nearness):
            return {}
        words = self._search.words
        coverage, best = words.coverage(self.slots), 0.0
        for index in np.argsort(-coverage, kind="stable")[:_READ_FOR_COVERAGE].tolist():
            if best < min(coverage[index], _OWN_WORDS):
                best = max(best, self.text_signals[index].coverage)
        # Tool output has no vectors, so meaning must not bury a match that is there.
        if best < _OWN_WORDS and words.share_held(words.worth).max() < _MOST_WORDS:
            self._paraphrased = min((_OWN_WORDS - best) / (_OWN_WORDS - _OTHER_WORDS), 1)
        return {
            "meaning of a paraphrase": self._paraphrased
            * _filled([each and each.best for each in self._nearness], coverage)
        }

    def _is_stray(self) -> bool:
        """Whether the matches share too little with the query to be kept, given that the model saw it in none."""
        query = self._search.query
        if not query.vector or query.vector.trust < 1 or query.periods or not all(self._nearness):
            return False
        words = self._search.words
        if words.aside.max() > words.own.max():  # tool output has no vectors, so the model has no opinion
            return False
        return bool(words.coverage(self.slots).max() < _STRAY_WORD)

    def _word_signals(self) -> Signals:
        corpus, words, slots = self._search.corpus, self._search.words, self.slots
        return {
            "words": words.own[slots],
            "related words": words.kindred[slots],
            "best words in thread": np.maximum.reduceat(words.own, corpus.thread_starts)[corpus.thread[slots]],
            "date": self._search.dated[slots],
        }

    def _meaning_signals(self) -> Signals:
        if not any(self._nearness):
            return {}
        coverage = self._search.words.coverage(self.slots)
        meaning = _filled([each and each.best for each in self._nearness], coverage)
        throughout = _filled([each and each.mean for each in self._nearness], coverage)
        threads = np.unique(self._search.corpus.thread[self.slots], return_inverse=True)[1]
        best = np.zeros(len(meaning))
        np.maximum.at(best, threads, meaning)
        return {
            "meaning": meaning,
            "meaning throughout": throughout,
            "meaning, where words fail": meaning * (1 - coverage.max()),
            "nearest in meaning": (meaning.clip(0) / max(meaning.max(), _NEAR)) ** 3,
            "best meaning in thread": best[threads],
        }


def _filled(closeness: Sequence[float | None], coverage: Array) -> Array:
    """A document that awaits analysis is taken to be as close as its words suggest."""
    known = np.array(closeness, np.float64)
    return np.where(np.isnan(known), coverage * np.nanmax(known, initial=_CLOSE), known)


def _date_closeness(corpus: Corpus, query: Query) -> Array:
    """By slot: one within a period that the query names, and fading on either side of it."""
    closeness = np.zeros(len(corpus), np.float32)
    for start, end in query.periods:
        dated = corpus.column("dated")
        near = np.flatnonzero((dated > start - 5 * _DATE_REACH) & (dated < end + 5 * _DATE_REACH))
        distance = np.maximum(start - dated[near], dated[near] - end + 1).clip(0)
        # Things are often told some days after they happen, or planned some days before.
        fading = np.where(distance > 0, _NEAR_A_DATE * np.exp(-distance / _DATE_REACH), 1)
        closeness[near] = np.maximum(closeness[near], fading)
    return closeness
