"""Scores a turn against those before it: novelty, paradigm shift, importance, and its links to them."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from continuity.analysis.models.vectors import Vectors
from continuity.analysis.scoring.importance import importance
from continuity.analysis.scoring.speech import Speech
from continuity.analysis.text.patterns import lazy_pattern

SCORING = 2  # raise it with any change to the scores, tags or links, so that stored turns are scored again
REMEMBERED_TURNS = 50
USUAL_UNRELATED_DISTANCE = 0.8  # assumed of a model that is known only by the vectors that it made

_NOVELTY_TURNS = 10
_FEWEST_BEFORE_A_SHIFT = 3
# A shift's distance to the nearest recent turn, as a share of that between unrelated texts, and between recent turns.
_SHIFT_OF_UNRELATED, _SHIFT_OF_SPREAD = 0.6, 0.8
_SIMILAR_OF_UNRELATED = 0.55
_MOST_SIMILAR, _MOST_REFERENCES = 2, 3
_POINTS_BACK = lazy_pattern(
    r"\b(?:earlier|previous(?:ly)?|above|mentioned|(?:you|we|I) (?:said|discussed|agreed|decided|suggested)"
    r"|before(?=\s*(?:[.,;:?!)]|$)))",
    re.IGNORECASE,
)


class Remembered(NamedTuple):
    """What a later turn needs to know of an earlier one."""

    id: str
    vector: Vectors | None  # of length one. A turn with no words has none
    names: frozenset[str]
    speaks: bool


@dataclass(frozen=True)
class Scores:
    novelty: float
    importance: int
    is_paradigm_shift: bool
    similar: dict[str, float]  # the cosine to each earlier turn on the same subject
    references: list[str]


class RecentTurns:
    """The recent turns of one conversation, all in one model's vectors."""

    def __init__(self) -> None:
        self._recent: deque[Remembered] = deque(maxlen=REMEMBERED_TURNS)

    def remember(self, turn: Remembered) -> None:
        self._recent.append(turn)

    def score(self, turn: Remembered, speech: Speech, overlays: Mapping[str, float], unrelated: float) -> Scores:
        """`unrelated` is the cosine distance that the model puts between texts with nothing in common."""
        if turn.vector is None:
            return Scores(0, importance(speech, overlays, 0, is_shift=False), False, {}, self._references(turn, "", []))
        # A vector of another width is refused when it is recorded.
        embedded = [each for each in self._recent if each.vector is not None and each.vector.size == turn.vector.size]
        earlier = np.array([before.vector for before in embedded]).reshape(-1, turn.vector.size)
        distances = np.clip(1 - earlier @ turn.vector, 0, 2).tolist()
        recent = distances[-_NOVELTY_TURNS:]
        novelty = _novelty(recent)
        is_shift = speech.substance >= 1 and _leaves_subject(earlier[-_NOVELTY_TURNS:], recent, unrelated)
        pairs = zip(distances, embedded, strict=True)
        spoken = [(distance, before.id) for distance, before in pairs if turn.speaks and before.speaks]
        return Scores(
            novelty=round(novelty, 4),
            importance=importance(speech, overlays, novelty, is_shift=is_shift),
            is_paradigm_shift=is_shift,
            similar={
                turn_id: round(1 - distance, 4)
                for distance, turn_id in sorted(spoken)[:_MOST_SIMILAR]
                if distance <= _SIMILAR_OF_UNRELATED * unrelated
            },
            references=self._references(turn, speech.content, spoken),
        )

    def _references(self, turn: Remembered, content: str, spoken: list[tuple[float, str]]) -> list[str]:
        """Return the nearest earlier turn if this one says it points back, and those that brought up what it names."""
        found = []
        if spoken and _POINTS_BACK.search(content):
            # "Earlier" seldom means the turn that is being answered.
            found.append(min(spoken[:-1] or spoken, key=lambda each: each[0])[1])
        unexplained = turn.names
        for before in self._recent:
            if not unexplained.isdisjoint(before.names):
                found.append(before.id)
                unexplained -= before.names
        return list(dict.fromkeys(found))[:_MOST_REFERENCES]


def _novelty(distances: list[float]) -> float:
    return min(0.7 * sum(distances) / len(distances) + 0.3 * max(distances), 1) if distances else 0.5


def _leaves_subject(recent: Vectors, distances: list[float], unrelated: float) -> bool:
    """Both bars are relative, so a model with close vectors has shifts and a rambling talk is not all shifts."""
    count = len(recent)
    if count < _FEWEST_BEFORE_A_SHIFT:
        return False
    spread = float((1 - recent @ recent.T).sum()) / (count * (count - 1))
    return min(distances) >= max(_SHIFT_OF_UNRELATED * unrelated, _SHIFT_OF_SPREAD * spread)
