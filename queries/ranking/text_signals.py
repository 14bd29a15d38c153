"""The ranking signals that need a document's text and not just the index. Each is worked out on first use."""

import math
from functools import cached_property
from itertools import pairwise

from continuity.analysis.text.passages import sentences
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.words import Words

_LONGEST_READ = 60_000  # characters; past these a document is known by the index alone
_WORD = lazy_pattern(r"\w+")
_CHANGED_IN_A_REPEAT = 0.05  # of its distinct words


class TextSignals:
    def __init__(self, text: str, query: Query, words: Words) -> None:
        self._text = text[:_LONGEST_READ]
        self._query = query
        self._words = words

    @property
    def sentence(self) -> float:
        """The worth of the query's terms in its best sentence, with a little for their number."""
        return (
            max((self._worth(held) + self._number(held) for held in self._found if held), default=0) / self._words.unit
        )

    @property
    def phrase(self) -> float:
        """The worth of the terms that stand side by side, as they do in the query."""
        crowded = (sentence for sentence, held in zip(self._sentences, self._found, strict=True) if len(held) > 1)
        phrases = self._query.phrases.intersection(pair for sentence in crowded for pair in pairwise(sentence))
        worth = self._words.worth
        return sum(min(worth.get(one, 0), worth.get(other, 0)) for one, other in sorted(phrases)) / self._words.unit

    @cached_property
    def coverage(self) -> float:
        """The share of the query that its best three sentences in a row hold."""
        runs = (set().union(*self._found[start : start + 3]) for start, held in enumerate(self._found) if held)
        return max(map(self._worth, runs), default=0) / self._words.total_worth

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*self._sentences)

    def repeats(self, other: "TextSignals") -> bool:
        """Whether this text adds next to nothing to the other. A changed number or a new "not" is something."""
        own, others = self._plain_words, other._plain_words
        allowed = _CHANGED_IN_A_REPEAT * len(own)
        if not own or abs(len(own) - len(others)) > allowed or len(changed := own ^ others) > allowed:
            return False
        return all(word.isalpha() and word not in ("no", "not", "never") for word in changed)

    @cached_property
    def _sentences(self) -> list[list[str]]:
        return [terms(sentence) for sentence in sentences(self._text)]

    @cached_property
    def _found(self) -> list[set[str]]:
        return [self._words.worth.keys() & sentence for sentence in self._sentences]

    @cached_property
    def _plain_words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._text.lower()))

    def _number(self, held: set[str]) -> float:
        return math.fsum(self._query.terms[term] for term in held)

    def _worth(self, held: set[str]) -> float:
        return math.fsum(self._words.worth[term] for term in held)
