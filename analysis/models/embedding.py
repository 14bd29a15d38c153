"""Chooses the embedder that the settings name, and embeds texts of any length with it."""

from collections.abc import Sequence

import numpy as np

from continuity.analysis.models.default import DEFAULT_MODEL
from continuity.analysis.models.embedder import Embedder
from continuity.analysis.models.onnx import OnnxEmbedder
from continuity.analysis.models.vectors import Vectors
from continuity.analysis.text.passages import PASSAGE_TOKENS, passages

# A pasted log must not cost thousands of vectors. Its middle can still be found by its words.
_FIRST_PASSAGES, _LAST_PASSAGES = 192, 64


def choose_embedder(model: str = DEFAULT_MODEL, url: str | None = None, api_key: str | None = None) -> Embedder:
    """Return the embedder for a model's name or folder, served at the URL if there is one."""
    if url:
        from continuity.analysis.models.endpoint_embedder import EndpointEmbedder

        return EndpointEmbedder(model, url, api_key)
    return OnnxEmbedder(model)


def embed_passages(embedder: Embedder, texts: Sequence[str], tokens: int = PASSAGE_TOKENS) -> list[Vectors]:
    """Return a matrix for each text, with a row a passage and never empty. Equal passages are embedded once."""
    if not texts:
        return []
    split = [embedded_passages(text, tokens) for text in texts]
    distinct = list(dict.fromkeys(passage for parts in split for passage in parts))
    vector_of = dict(zip(distinct, embedder.embed(distinct), strict=True))
    return [np.array([vector_of[passage] for passage in parts]) for parts in split]


def embedded_passages(text: str, tokens: int = PASSAGE_TOKENS) -> list[str]:
    """Return the passages that the rows of a text's matrix stand for."""
    parts = passages(text, tokens) or [""]
    return parts[:_FIRST_PASSAGES] + parts[_FIRST_PASSAGES:][-_LAST_PASSAGES:]
