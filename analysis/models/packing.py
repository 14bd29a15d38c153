"""Checks that values are a vector, and packs them as it is stored. It needs no NumPy, which a write never loads."""

import math
import struct
from typing import Any

MAX_VECTOR_WIDTH = 16_384


def packed_vector(values: Any) -> bytes:
    """Little-endian float32."""
    try:
        packed = struct.pack(f"<{len(values)}f", *values)
    except (TypeError, OverflowError, struct.error):
        raise ValueError("expected a flat list of numbers that fit float32") from None
    if not 0 < len(values) <= MAX_VECTOR_WIDTH:
        raise ValueError(f"expected 1 to {MAX_VECTOR_WIDTH:,} numbers, got {len(values):,}")
    if not all(map(math.isfinite, values)):
        raise ValueError("holds NaN or infinity")
    return packed
