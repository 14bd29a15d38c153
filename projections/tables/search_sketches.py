"""A sketch of each passage's vector: the signs of its numbers, a thirty-second of its size.

A query compares all sketches in memory, and reads the vectors themselves for the nearest few alone.
"""

import sqlite3
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence

from continuity.events.envelope import Event
from continuity.events.types import HandoffAnalyzed, TurnAnalyzed, TurnRecorded
from continuity.projections.tables.search_lists import SECTIONS, TURNS, Entry, append_records, id_key

# The sketch follows these fields. `offset` counts documents from the first with that key: a section's ordinal less one.
SKETCH_FIELDS = {"position": "q", "time": "q", "key": "q", "offset": "q"}

_HEAD = struct.Struct("=" + "".join(SKETCH_FIELDS.values()))
# The last byte of a little-endian float32 holds its sign, and is zero for zero.
_IS_POSITIVE = b"0" + b"1" * 127 + b"0" * 128


def list_name(corpus: str, width: int, model: str) -> str:
    return f"{corpus} {width} {model}"


def sketch(vector: bytes) -> bytes:
    """Padded to whole 64-bit words."""
    signs = vector[3::4].translate(_IS_POSITIVE)
    return int(signs, 2).to_bytes(-(-len(signs) // 64) * 8)


def append_sketches(db: sqlite3.Connection, events: Sequence[Event]) -> None:
    lists = defaultdict(list)
    for event in events:
        if event.vectors:
            for name, record in _records(event, event.vectors):
                lists[name].append(Entry(event.envelope.position, record))
    for name, records in lists.items():
        append_records(db, name, records)


def _records(event: Event, vectors: bytes) -> Iterator[tuple[str, bytes]]:
    envelope, data, _ = event
    if not isinstance(data, TurnRecorded | TurnAnalyzed | HandoffAnalyzed):
        return
    if not (data.body and data.width and data.embedding_model):
        return
    size = 4 * data.width
    corpus, rows = (SECTIONS, data.body.rows) if isinstance(data, HandoffAnalyzed) else (TURNS, [len(vectors) // size])
    name = list_name(corpus, data.width, data.embedding_model)
    key = id_key(envelope.id if isinstance(data, TurnRecorded) else data.of)
    offsets = (offset for offset, count in enumerate(rows) for _ in range(count))
    for row, offset in enumerate(offsets):
        head = _HEAD.pack(envelope.position, envelope.occurred_at, key, offset)
        yield name, head + sketch(vectors[row * size : (row + 1) * size])
