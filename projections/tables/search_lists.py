"""Stores the search index as lists of fixed-size records, and as postings: the documents that hold each term.

Both load straight into arrays. Rows are cut by the log's positions, so the tables come out the same however the log
was batched, and one span of the log can be indexed again without the rest.
"""

import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

TURNS, SECTIONS = "turns", "sections"  # the two corpora
SPAN_EVENTS = 4096
BLOCK_DOCUMENTS = 1 << 16  # an offset has two bytes, so a span with more documents has several blocks
_SPAN_BLOCKS = 1 << 16
_ROW_EVENTS = 256

LISTS_SCHEMA = (
    "CREATE TABLE search_lists (name TEXT, row INTEGER, count INTEGER, records BLOB, PRIMARY KEY (name, row))"
)
# The block comes before the term, so that new documents touch only the end of the table.
POSTINGS_SCHEMA = """CREATE TABLE search_postings (corpus TEXT, block INTEGER, term TEXT, offsets BLOB,
    PRIMARY KEY (corpus, block, term)) WITHOUT ROWID"""


class Entry(NamedTuple):
    position: int  # of its event
    record: bytes
    terms: Iterable[str] = ()


def id_key(event_id: str) -> int:
    return int(event_id[:15], 16)


def block_of(span: int, document: int) -> int:
    """`document` counts from the span's first."""
    return span * _SPAN_BLOCKS + document // BLOCK_DOCUMENTS


def append_records(db: sqlite3.Connection, name: str, entries: Sequence[Entry]) -> None:
    """Add records of one size to the named list."""
    for row, group in groupby(entries, lambda entry: entry.position // _ROW_EVENTS):
        records = [entry.record for entry in group]
        db.execute(
            """INSERT INTO search_lists VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET count = count + excluded.count, records = CAST(records || excluded.records AS BLOB)""",
            (name, row, len(records), b"".join(records)),
        )


def read_records(db: sqlite3.Connection, name: str, position: int) -> bytes:
    """The list's records from that position on, and perhaps a few before."""
    sql = "SELECT records FROM search_lists WHERE name = ? AND row >= ? ORDER BY row"
    return b"".join(records for (records,) in db.execute(sql, (name, position // _ROW_EVENTS)))


def append_documents(db: sqlite3.Connection, corpus: str, documents: Sequence[Entry]) -> None:
    for span, group in groupby(documents, lambda document: document.position // SPAN_EVENTS):
        sql = "SELECT coalesce(sum(count), 0) FROM search_lists WHERE name = ? AND row BETWEEN ? AND ?"
        (first,) = db.execute(sql, (corpus, *_rows_of(span))).fetchone()
        for block, numbered in groupby(enumerate(group, first), lambda each: block_of(span, each[0])):  # noqa: B023
            _append_postings(db, corpus, block, numbered)
    append_records(db, corpus, documents)


def delete_span(db: sqlite3.Connection, span: int) -> None:
    db.execute("DELETE FROM search_lists WHERE row BETWEEN ? AND ?", _rows_of(span))
    blocks = (block_of(span, 0), block_of(span + 1, 0) - 1)
    db.execute(
        "DELETE FROM search_postings WHERE corpus IN (?, ?) AND block BETWEEN ? AND ?", (TURNS, SECTIONS, *blocks)
    )


def _append_postings(db: sqlite3.Connection, corpus: str, block: int, numbered: Iterable[tuple[int, Entry]]) -> None:
    """List, under each term, the documents that hold it: an offset in the block for each occurrence."""
    postings: defaultdict[str, list[bytes]] = defaultdict(list)
    for number, document in numbered:
        offset = (number % BLOCK_DOCUMENTS).to_bytes(2, sys.byteorder)
        for term in document.terms:
            postings[term].append(offset)
    db.executemany(
        """INSERT INTO search_postings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET offsets = CAST(offsets || excluded.offsets AS BLOB)""",
        [(corpus, block, term, b"".join(postings[term])) for term in sorted(postings)],
    )


def _rows_of(span: int) -> tuple[int, int]:
    """The first and the last."""
    return span * SPAN_EVENTS // _ROW_EVENTS, (span + 1) * SPAN_EVENTS // _ROW_EVENTS - 1
