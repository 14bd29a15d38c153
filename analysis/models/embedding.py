"""Chooses the embedder that the settings name, and embeds texts of any length with it."""

from collections.abc import Iterator, Sequence

from continuity.analysis.models.default import DEFAULT_MODEL
from continuity.analysis.models.embedder import Embedder, Refusal, matrix_of
from continuity.analysis.models.onnx import OnnxEmbedder
from continuity.analysis.models.vectors import Vectors
from continuity.analysis.text.passages import PASSAGE_TOKENS, passages

# A pasted log must not cost thousands of vectors. Its middle can still be found by its words.
_FIRST_PASSAGES, _LAST_PASSAGES = 192, 64


def choose_embedder(
    model: str = DEFAULT_MODEL,
    url: str | None = None,
    api_key: str | None = None,
    query_prefix: str = "",
    passage_prefix: str = "",
) -> Embedder:
    """Return the embedder for a model's name or folder, served at the URL if there is one."""
    if url:
        from continuity.analysis.models.endpoint_embedder import EndpointEmbedder

        return Embedder(EndpointEmbedder(model, url, api_key), query_prefix, passage_prefix)
    return Embedder(OnnxEmbedder(model), query_prefix, passage_prefix)


def embed_passages(
    embedder: Embedder, texts: Sequence[str], tokens: int = PASSAGE_TOKENS
) -> Iterator[Vectors | Refusal]:
    """Yield a matrix for each text, with a row a passage and never empty. Equal passages are embedded once.

    Each comes as soon as it is whole, so a caller keeps the earlier ones if the model then fails.
    """
    split = [embedded_passages(text, tokens) for text in texts]
    answers = embedder.embed_each(list(dict.fromkeys(passage for parts in split for passage in parts)))
    known: dict[str, Vectors | Refusal] = {}
    for parts in split:
        for passage in parts:
            if passage not in known:
                known[passage] = next(answers)
        yield matrix_of([known[passage] for passage in parts])


def embedded_passages(text: str, tokens: int = PASSAGE_TOKENS) -> list[str]:
    """Return the passages that the rows of a text's matrix stand for."""
    parts = passages(text, tokens) or [""]
    return parts[:_FIRST_PASSAGES] + parts[_FIRST_PASSAGES:][-_LAST_PASSAGES:]
