"""Reads another program's SQLite file without writing to it, one conversation at a time."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from continuity.analysis.text.documents import MAX_DOCUMENT
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import Parser, feed, take_found
from continuity.sources.reader import Counted, Found, Item, Preview, ResumePoint, Resumption, Skipped, Source


class Unit(NamedTuple):
    """A conversation in a database."""

    name: str
    signature: str  # changes when the conversation does, and holds none of its text
    read: Callable[[], Iterator[Item]]


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot. Every failure to read is an OSError."""
    # Even a read-only connection creates a write-ahead log's side files, unless told that nobody is writing.
    in_use = any(Path(f"{path.resolve()}-{suffix}").exists() for suffix in ("wal", "journal"))
    uri = f"{path.resolve().as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=10)) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_DOCUMENT)
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        raise OSError(f"the database cannot be read ({error})") from None


def has_tables(preview: Preview, *names: str) -> bool:
    if not preview.head.startswith(b"SQLite format 3\0"):
        return False
    with open_database(preview.path) as db:
        return set(names) <= tables_of(db)


def tables_of(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def rows(db: sqlite3.Connection, sql: str, *values: object) -> Iterator[Record]:
    """By column name, so that `get` serves for a column that an older schema lacks."""
    cursor = db.execute(sql, values)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def parsed(parser: Parser, records: Iterable[tuple[str, Record | str]]) -> Iterator[Item]:
    """Each record comes with its place, and as the reason why if it could not be decoded."""
    place = ""
    for place, record in records:
        fault = Skipped(place, record) if isinstance(record, str) else feed(parser, record)
        yield from take_found(parser, place)
        if fault:
            yield fault._replace(place=place)
    parser.finish()
    yield from take_found(parser, place)


def read_changed(source: Source, units: Iterable[Unit]) -> Iterator[Item]:
    """Pass over each conversation that was read without a fault last time, and is still the same."""
    before = source.resume.state if source.resume else {}
    after: dict[str, tuple[str, int]] = {}
    for unit in units:
        signature, found = before.get(unit.name, (None, 0))
        is_sound = True
        if signature == unit.signature:
            yield Counted(known=found)
        else:
            found = 0
            for item in _within_limit(unit):
                found += isinstance(item, Found)
                is_sound &= not isinstance(item, Skipped)
                yield item
            yield ResumePoint(0)  # the next conversation may repeat this one's turns, and asks the log for them
        if is_sound:
            after[unit.name] = unit.signature, found
    yield ResumePoint(0, Resumption(0, 0, 0, after))


def _within_limit(unit: Unit) -> Iterator[Item]:
    """SQLite cannot step past a row that is too long, so that costs the rest of its conversation."""
    try:
        yield from unit.read()
    except sqlite3.DataError:
        reason = f"a value is over the limit of {MAX_DOCUMENT >> 20} MB, so the rest of it is left out"
        yield Skipped(f"conversation {unit.name}", reason)
