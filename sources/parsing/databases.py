"""Reads another program's SQLite file without writing to it, one conversation at a time."""

import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from continuity.analysis.text.documents import MAX_DOCUMENT
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import NeedsHistoryError, Parser, feed, take_found
from continuity.sources.reader import Counted, Found, Item, Preview, ResumePoint, Resumption, Skipped, Source


class Bookmark(NamedTuple):
    """Where a conversation that has grown can be read on from. It holds no text."""

    place: Any
    state: Any  # the parser's
    commands_before: int  # of those that come next, the ones that belong before it


class Unit(NamedTuple):
    """A conversation in a database."""

    name: str
    signature: str  # changes when the conversation does, and holds none of its text
    read: Callable[[], Iterator[Item | Bookmark]]
    # It raises NeedsHistoryError where the bookmark no longer fits.
    read_on: Callable[[Bookmark], Iterator[Item | Bookmark]] | None = None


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


def parsed(
    parser: Parser, records: Iterable[tuple[str, Record | str]], place_of: Callable[[Record], Any] = lambda _: None
) -> Iterator[Item | Bookmark]:
    """Each record comes with its place, and as the reason why if it could not be decoded."""
    place = ""
    for place, record in records:
        if isinstance(record, str):
            yield Skipped(place, record)
            continue
        fault = feed(parser, record)
        if resume_here := parser.resume_here:
            yield Bookmark(place_of(record), resume_here[1], resume_here[0])
            parser.resume_here = None
        yield from take_found(parser, place)
        if fault:
            yield fault._replace(place=place)
    parser.end()
    yield from take_found(parser, place)


class _Read(NamedTuple):
    """How far a conversation has been read."""

    signature: str | None = None
    found: int = 0
    bookmark: Any = None
    found_before: int = 0  # the bookmark


def read_changed(source: Source, units: Iterable[Unit]) -> Iterator[Item]:
    """Pass over each conversation that was read without a fault last time, and is still the same."""
    before = source.resume.state if source.resume else {}
    after: dict[str, _Read] = {}
    for unit in units:
        last = _Read(*before.get(unit.name, ()))
        if last.signature == unit.signature:
            yield Counted(known=last.found)
            after[unit.name] = last
            continue
        if read := (yield from _read_what_is_new(unit, last)):
            after[unit.name] = read
        yield ResumePoint(0)  # the next conversation may repeat this one's turns, and asks the log for them
    yield ResumePoint(0, Resumption(0, 0, 0, after))


def _read_what_is_new(unit: Unit, last: _Read) -> Generator[Item, None, _Read | None]:
    if unit.read_on and last.bookmark:
        with suppress(NeedsHistoryError):
            start = last._replace(found=last.found_before)
            read = yield from _read_unit(unit, unit.read_on(Bookmark(*last.bookmark)), start)
            yield Counted(known=start.found)
            return read
    return (yield from _read_unit(unit, unit.read(), _Read()))


def _read_unit(unit: Unit, items: Iterator[Item | Bookmark], start: _Read) -> Generator[Item, None, _Read | None]:
    """Returns None after a fault. SQLite cannot step past a row that is too long, so that costs the rest."""
    (_, found, bookmark, found_before), is_sound = start, True
    try:
        for item in items:
            if isinstance(item, Bookmark):
                bookmark, found_before = item if unit.read_on else None, found + item.commands_before
                continue
            found += isinstance(item, Found)
            is_sound &= not isinstance(item, Skipped)
            yield item
    except sqlite3.DataError:
        reason = f"a value is over the limit of {MAX_DOCUMENT >> 20} MB, so the rest of it is left out"
        yield Skipped(f"conversation {unit.name}", reason)
        return None
    return _Read(unit.signature, found, bookmark, found_before) if is_sound else None
