"""Scores a turn from 0 to 10 for each overlay, by its words and by its meaning."""

from collections.abc import Mapping

import numpy as np

from continuity.analysis.models.embedder import Embedder
from continuity.analysis.models.vectors import Vectors, unit
from continuity.analysis.scoring.overlay_cues import evidence, plain_words
from continuity.analysis.scoring.overlay_examples import EXAMPLES, ORDINARY
from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.analysis.scoring.speech import Speech
from continuity.analysis.text.terms import terms
from continuity.analysis.text.tokens import count_tokens

_BY_CHANCE, _PLAINLY_RELATED = 0.08, 0.38
# The points for words and for meaning. A project's description has far fewer words than the built-in cues.
_BUILT_IN_POINTS, _DESCRIBED_POINTS = (8.5, 2.5), (7, 4)
_LOWEST = 3  # less is chance, and would fill an overlay with turns that are about nothing
_SHORT_TOKENS, _LONG_TOKENS = 40, 300
_GOALS_OF_A_PERSON = 2  # an agent that speaks of goals mostly repeats them
_MOST_FOR_CALLS = 4  # a path or a command touches on a subject, and says nothing about it


class OverlayWords:
    """The words of each overlay, for which no model is needed."""

    def __init__(self, described: Mapping[str, str]) -> None:
        self.descriptions = tuple(described.get(overlay.key) for overlay in OVERLAYS)
        self._terms = {key: frozenset(terms(description)) for key, description in described.items()}

    def shares(self, speech: Speech) -> list[float]:
        """For each overlay, from 0 to 1."""
        text = speech.subject
        plain, found = plain_words(text), set(terms(text) if self._terms else ())
        # A long text meets some of any subject's words by chance.
        tokens = count_tokens(text)
        needed = 2 * (max(tokens / _SHORT_TOKENS, 1) * max(tokens / _LONG_TOKENS, 1)) ** 0.3
        shares = []
        for overlay in OVERLAYS:
            if overlay.key in self._terms:
                met = float(len(found & self._terms[overlay.key]))
            else:
                met = evidence(overlay.key, plain)
                met *= _GOALS_OF_A_PERSON if speech.by_person and overlay.name == "mission" else 1
            shares.append(1 - float(np.exp(-met / needed)))
        return shares

    def scores(self, speech: Speech) -> dict[str, float]:
        return _keyed(speech, [10 * share for share in self.shares(speech)])


class OverlayMeanings:
    """The overlays as one model sees them. Each line of a project's description is a facet; a built-in has one."""

    def __init__(self, words: OverlayWords, embedder: Embedder) -> None:
        self._words = words
        subjects = [
            _lines(own) if own else [*_lines(overlay.description), *EXAMPLES[overlay.key]]
            for overlay, own in zip(OVERLAYS, words.descriptions, strict=True)
        ]
        vectors = embedder.embed([*ORDINARY, *(line for lines in subjects for line in lines)])
        ordinary, *by_subject = np.split(vectors, np.cumsum([len(ORDINARY), *map(len, subjects[:-1])]))
        self.unrelated_distance = float(1 - (ordinary @ ordinary.T)[np.triu_indices(len(ordinary), 1)].mean())
        # Taking away what all text has in common lets one scale serve models whose similarities lie in any range.
        self._common = (ordinary.mean(axis=0) + vectors.mean(axis=0)) / 2
        centred = (unit(rows - self._common) for rows in by_subject)
        self._facets = [
            rows if own else unit(rows.mean(axis=0, keepdims=True))
            for rows, own in zip(centred, words.descriptions, strict=True)
        ]

    def scores(self, speech: Speech, passage_vectors: Vectors) -> dict[str, float]:
        passages = unit(passage_vectors - self._common)
        points = []
        for facets, share, own in zip(self._facets, self._words.shares(speech), self._words.descriptions, strict=True):
            by_passage = (passages @ facets.T).max(axis=1)
            cosine = (by_passage.max() + by_passage.mean()) / 2
            meaning = float(np.clip((cosine - _BY_CHANCE) / (_PLAINLY_RELATED - _BY_CHANCE), 0, 1))
            for_words, for_meaning = _DESCRIBED_POINTS if own else _BUILT_IN_POINTS
            points.append(for_words * share + for_meaning * meaning)
        return _keyed(speech, points)


def _lines(description: str) -> list[str]:
    return [line.strip() for line in description.splitlines() if line.strip()]


def _keyed(speech: Speech, points: list[float]) -> dict[str, float]:
    most = 10 if speech.content else _MOST_FOR_CALLS
    rounded = (min(int(score + 0.5), most) for score in points)
    return {overlay.key: score * (score >= _LOWEST) for overlay, score in zip(OVERLAYS, rounded, strict=True)}
