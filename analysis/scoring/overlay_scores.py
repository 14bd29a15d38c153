"""Scores a turn from 0 to 10 against the description of each overlay."""

from collections.abc import Mapping

import numpy as np

from continuity.analysis.models.embedder import Embedder
from continuity.analysis.models.vectors import Vectors, unit
from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.analysis.text.terms import terms

# Remarks that share no subject with each other or with an overlay. They show what a model makes of unrelated text.
_ORDINARY = (
    "Let me take a look at that file.",
    "Okay, thanks, that sounds good.",
    "Now I will update the code.",
    "Can you change this for me?",
    "Here is what I found.",
    "The button is still the wrong colour.",
    "Read src/main.py",
    "That did not work, try again.",
    "We went for a walk at the weekend.",
    "Done. The function now returns the value.",
)
_BY_CHANCE, _PLAINLY_RELATED = 0.08, 0.38
# Meaning alone earns only a low score. The rest needs the words to agree.
_MEANING_POINTS, _AGREEMENT_POINTS = 3, 8
_LOWEST = 3  # less is chance, and would fill an overlay with turns that are about nothing


class OverlayWords:
    """The descriptions as sets of terms, for which no model is needed."""

    def __init__(self, replaced: Mapping[str, str]) -> None:
        self.descriptions = tuple(replaced.get(overlay.key, overlay.description) for overlay in OVERLAYS)
        self._terms = [frozenset(terms(description)) for description in self.descriptions]

    def shares(self, text: str) -> list[float]:
        found = set(terms(text))
        # A long text meets some of any description's words by chance.
        needed = 2 + len(found) ** 0.5 / 3
        return [min(len(found & wanted) / needed, 1) for wanted in self._terms]

    def scores(self, text: str) -> dict[str, float]:
        return _keyed([10 * share for share in self.shares(text)])


class OverlayMeanings:
    """The descriptions as one model sees them."""

    def __init__(self, words: OverlayWords, embedder: Embedder) -> None:
        facets = [[line.strip() for line in text.splitlines() if line.strip()] for text in words.descriptions]
        vectors = embedder.embed([*_ORDINARY, *(line for lines in facets for line in lines)])
        ordinary = vectors[: len(_ORDINARY)]
        self.unrelated_distance = float(1 - (ordinary @ ordinary.T)[np.triu_indices(len(ordinary), 1)].mean())
        self._words = words
        # Taking away what all text has in common lets one scale serve models whose similarities lie in any range.
        self._common = vectors.mean(axis=0)
        self._facets = unit(vectors[len(ordinary) :] - self._common)
        self._first_facets = np.cumsum([0, *map(len, facets[:-1])])

    def scores(self, text: str, passage_vectors: Vectors) -> dict[str, float]:
        similarities = unit(passage_vectors - self._common) @ self._facets.T
        by_passage = np.maximum.reduceat(similarities, self._first_facets, axis=1)
        blend = (by_passage.max(axis=0) + by_passage.mean(axis=0)) / 2
        meaning = np.clip((blend - _BY_CHANCE) / (_PLAINLY_RELATED - _BY_CHANCE), 0, 1)
        agreement = np.sqrt(meaning * self._words.shares(text))
        return _keyed((_MEANING_POINTS * meaning + _AGREEMENT_POINTS * agreement).tolist())


def _keyed(points: list[float]) -> dict[str, float]:
    rounded = (min(int(score + 0.5), 10) for score in points)
    return {overlay.key: score * (score >= _LOWEST) for overlay, score in zip(OVERLAYS, rounded, strict=True)}
