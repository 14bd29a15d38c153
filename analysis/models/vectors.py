"""Float32 vectors: checking them, and their forms in a blob."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from continuity.analysis.models.packing import packed_vector

Vectors = NDArray[np.float32]

_STORED = np.dtype("<f4")


class VectorError(ValueError):
    """A vector that cannot be stored or compared."""


def checked_vector(values: ArrayLike, width: int | None = None) -> Vectors:
    """Return a model's values as one float32 vector, neither scaled nor reordered. It must have a direction."""
    try:
        vector: Vectors = np.frombuffer(packed_vector(values), dtype=_STORED)
    except ValueError as error:
        raise VectorError(f"the embedding is unusable ({error}); check the model that made it") from None
    if not vector.any():
        raise VectorError("the embedding is all zeros, so it has no direction; check the model that made it")
    if width is not None and vector.size != width:
        raise VectorError(
            f"the embedding is {vector.size} wide where its model's are {width}; name the model that really made it"
        )
    return vector


def unit(vectors: Vectors) -> Vectors:
    """Scale a vector, or each row of a matrix, to length one. Zeros stay zeros."""
    # Squares of float32 numbers can overflow or vanish in float32.
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=-1, keepdims=True))
    scaled: Vectors = (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    return scaled


def whole_vector(passage_vectors: Vectors) -> Vectors:
    """Return the one vector that stands for a text: that of its only passage as it is, else their mean direction."""
    vector: Vectors = passage_vectors[0] if len(passage_vectors) == 1 else unit(passage_vectors.mean(axis=0))
    return vector


def to_blob(vectors: Vectors) -> bytes:
    return vectors.astype(_STORED, copy=False).tobytes()


def from_blob(blob: bytes, width: int) -> Vectors:
    """Return the blob's vectors as the rows of a read-only matrix."""
    return np.frombuffer(blob, dtype=_STORED).reshape(-1, width)


def to_small_blob(vectors: Vectors) -> bytes:
    """A byte for each number. It keeps each row's direction, to a cosine of about 0.9999, and not its length."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    return bytes(np.rint(vectors / np.where(largest > 0, largest, 1) * 127).astype(np.int8).tobytes())


def from_small_blob(blob: bytes, width: int) -> Vectors:
    return unit(np.frombuffer(blob, dtype=np.int8).reshape(-1, width).astype(np.float32))


def numbers_in(blob: bytes, *, is_small: bool) -> NDArray[np.float32 | np.int8]:
    """Flat and unscaled, for a caller that joins many blobs."""
    return np.frombuffer(blob, dtype=np.int8 if is_small else _STORED)
