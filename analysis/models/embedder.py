"""What every embedder offers."""

from collections.abc import Sequence
from typing import Protocol

from continuity.analysis.models.vectors import Vectors


class EmbedderError(ValueError):
    """The model cannot be had. Nothing else is affected."""


class UnusableVectorsError(EmbedderError):
    """The model answered with vectors that must not be stored, so waiting will not help."""


class Embedder(Protocol):
    """Turns text into unit float32 vectors. Making one is free: the model is loaded at its first use."""

    @property
    def name(self) -> str:
        """What is recorded beside each vector. Vectors under different names are never compared."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a row for each of one or more texts, downloading the model first if need be."""

    def embed_query(self, text: str) -> Vectors:
        """Return one vector for a reader who is waiting: this fails sooner than download anything."""
