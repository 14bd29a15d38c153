"""Stores the search index as lists of fixed-size records, and as postings: the documents that hold each term.

Both only grow, and load straight into arrays. Rows are cut at fixed places, so the tables come out the same however
the log was batched.
"""

import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

TURNS, SECTIONS = "turns", "sections"  # the two corpora
BLOCK_DOCUMENTS = 4096
_ROW_RECORDS = 256

LISTS_SCHEMA = (
    "CREATE TABLE search_lists (name TEXT, row INTEGER, count INTEGER, records BLOB, PRIMARY KEY (name, row))"
)
# The block comes before the term, so that new documents touch only the end of the table.
POSTINGS_SCHEMA = """CREATE TABLE search_postings (corpus TEXT, block INTEGER, term TEXT, offsets BLOB,
    PRIMARY KEY (corpus, block, term)) WITHOUT ROWID"""


def id_key(event_id: str) -> int:
    return int(event_id[:15], 16)


def append_records(db: sqlite3.Connection, name: str, records: Sequence[bytes]) -> int:
    """Add records of one size to the named list, and return the index of the first."""
    last = db.execute(
        "SELECT row, count FROM search_lists WHERE name = ? ORDER BY row DESC LIMIT 1", (name,)
    ).fetchone()
    first: int = last[0] * _ROW_RECORDS + last[1] if last else 0
    db.executemany(
        """INSERT INTO search_lists VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET count = count + excluded.count, records = CAST(records || excluded.records AS BLOB)""",
        [
            (name, row, end - start, b"".join(records[start:end]))
            for row, start, end in _cuts(first, len(records), _ROW_RECORDS)
        ],
    )
    return first


def read_records(db: sqlite3.Connection, name: str, first: int, size: int) -> bytes:
    """Return the list's records, of `size` bytes each, from that index on."""
    row, skipped = divmod(first, _ROW_RECORDS)
    rows = db.execute("SELECT records FROM search_lists WHERE name = ? AND row >= ? ORDER BY row", (name, row))
    return b"".join(records for (records,) in rows)[skipped * size :]


def append_postings(db: sqlite3.Connection, corpus: str, first: int, documents: Sequence[Iterable[str]]) -> None:
    """List, under each term, the documents that hold it: an offset in the block for each occurrence."""
    for block, start, end in _cuts(first, len(documents), BLOCK_DOCUMENTS):
        postings: defaultdict[str, list[bytes]] = defaultdict(list)
        for offset, document in enumerate(documents[start:end], (first + start) % BLOCK_DOCUMENTS):
            packed = offset.to_bytes(2, sys.byteorder)
            for term in document:
                postings[term].append(packed)
        db.executemany(
            """INSERT INTO search_postings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET offsets = CAST(offsets || excluded.offsets AS BLOB)""",
            [(corpus, block, term, b"".join(postings[term])) for term in sorted(postings)],
        )


def _cuts(first: int, count: int, size: int) -> list[tuple[int, int, int]]:
    """Where `count` new items fall in rows of `size`: each row's number, and the slice of the items that it takes."""
    rows = range(first // size, -(-(first + count) // size)) if count else ()
    return [(row, max(row * size - first, 0), min((row + 1) * size - first, count)) for row in rows]
