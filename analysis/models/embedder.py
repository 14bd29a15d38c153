"""Turns text into unit float32 vectors, whichever kind of model makes them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from continuity.analysis.models.vectors import Vectors, unit

GoOn = Callable[[], bool]


class EmbedderError(ValueError):
    """The model cannot be had. Nothing else is affected."""


class UnusableVectorsError(EmbedderError):
    """The model answered with vectors that must not be stored, so waiting will not help."""


class StoppedError(EmbedderError):
    """The caller would not wait any longer for a rate limit."""


@dataclass(frozen=True)
class Refusal:
    """Stands in place of a vector where the model works, but not for this text."""

    reason: str


class EmbeddingModel(Protocol):
    """Making one is free: the model is loaded at its first use."""

    @property
    def name(self) -> str: ...

    def embed_each(self, texts: Sequence[str], go_on: GoOn) -> Iterator[Vectors | Refusal]:
        """Yield an answer for each of one or more texts, downloading the model first if need be."""

    def embed_query(self, text: str) -> Vectors:
        """Return one vector for a reader who is waiting: this fails sooner than download or wait."""


@dataclass
class Embedder:
    model: EmbeddingModel
    query_prefix: str = ""
    passage_prefix: str = ""
    go_on: GoOn = lambda: True  # asked while a rate limit is waited out

    @property
    def name(self) -> str:
        """What is recorded beside each vector. Vectors under different names are never compared."""
        if not self.passage_prefix:
            return self.model.name
        digest = hashlib.sha256(self.passage_prefix.encode(errors="replace")).hexdigest()
        return f"{self.model.name}+{digest[:8]}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a row for each of one or more texts."""
        rows = matrix_of(list(self.embed_each(texts)))
        if isinstance(rows, Refusal):
            raise EmbedderError(f"{rows.reason}; check what the model {self.model.name} accepts")
        return rows

    def embed_each(self, texts: Sequence[str]) -> Iterator[Vectors | Refusal]:
        return self.model.embed_each([self.passage_prefix + text for text in texts], self.go_on)

    def embed_query(self, text: str) -> Vectors:
        return self.model.embed_query(self.query_prefix + text)


def matrix_of(answers: Sequence[Vectors | Refusal]) -> Vectors | Refusal:
    """Rows are matched to texts by their order, so a refused text gets the mean direction of the others."""
    accepted = [answer for answer in answers if not isinstance(answer, Refusal)]
    if not accepted:
        return answers[0]
    if len(accepted) < len(answers):
        mean = unit(np.mean(accepted, axis=0))
        accepted = [mean if isinstance(answer, Refusal) else answer for answer in answers]
    return np.array(accepted)
