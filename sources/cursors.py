"""How far each file has been imported. A cursor is only a shortcut: without it, the file is read again."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import orjson

from continuity.events.backends.sqlite_file import DamagedFileError, SqliteFile, delete_database
from continuity.events.errors import StoreError
from continuity.events.log import Log
from continuity.sources.hosts.profile import profiles
from continuity.sources.reader import Resumption

_FILE_NAME = "cursors.db"
_VERSION = 1  # of the rows' layout; each reader has a version of its own
_MENDED = b""  # the key of the row that names the readers for which all known files have been mended
_WINDOW = 4096


class Stamp(NamedTuple):
    """Changes whenever a file does."""

    size: int
    modified: int
    index_modified: int  # of a host's index beside it, which may come to say more about an unchanged transcript

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        # A database's newest rows are in its write-ahead log.
        journal_size, journal_modified = _size_and_time(f"{path}-wal")
        modified = max(status.st_mtime_ns, journal_modified if journal_size else 0)
        indexes = [path.with_name(profile.index_name) for profile in profiles() if profile.index_name]
        index_modified = max((_size_and_time(index)[1] for index in indexes), default=0)
        return cls(status.st_size + journal_size, modified, index_modified)

    def has_same_content(self, other: "Stamp") -> bool:
        return (self.size, self.modified) == (other.size, other.modified)


class Cursor(NamedTuple):
    stamp: Stamp
    finished: bool
    reader: str
    found: int
    skipped: int
    projects: list[str]
    resumption: Resumption | None
    version: int = 1  # of the oldest reader whose reading of the file may still stand in the log


class Cursors:
    def __init__(self, home: Path, log: Log) -> None:
        self._log = log
        self._tips: dict[int, str | None] = {}
        path = home / _FILE_NAME
        try:
            self._file = _open(path)
        except DamagedFileError:
            delete_database(path)
            self._file = _open(path)

    def get(self, path: Path, options: str = "") -> Cursor | None:
        """The cursor, if the log still holds all that it stands for. It resumes only a file that has just grown."""
        try:
            row = self._file.connection.execute("SELECT state FROM cursors WHERE path = ?", (_key(path),)).fetchone()
            validity, position, tip_hash, seam, fields = orjson.loads(row[0])
            cursor = Cursor(*fields)
            resumption = Resumption(*cursor.resumption) if cursor.resumption else None
            cursor = cursor._replace(stamp=Stamp(*cursor.stamp), resumption=resumption)
        except (sqlite3.Error, TypeError, ValueError):
            return None
        if validity != self._validity(options) or self._hash_at(position) != tip_hash:
            return None
        now = Stamp.of(path)
        # With no offset, the state is a reader's own account of what it has seen.
        if now.has_same_content(cursor.stamp) or not cursor.resumption or not cursor.resumption.offset:
            return cursor
        has_grown = now.size > cursor.stamp.size and seam == self._seam(path, cursor)
        return cursor if has_grown else cursor._replace(resumption=None)

    def put(self, path: Path, cursor: Cursor, options: str = "") -> None:
        tip = self._log.tip()
        state = (
            self._validity(options),
            tip.position,
            tip.hash if tip.position else None,
            self._seam(path, cursor),
            cursor,
        )
        self._write(_key(path), state)

    def paths(self) -> list[Path]:
        """Every file that has been imported from this home."""
        try:
            rows = self._file.connection.execute("SELECT path FROM cursors WHERE path != ?", (_MENDED,)).fetchall()
        except sqlite3.Error:
            return []
        return [Path(os.fsdecode(path)) for (path,) in rows]

    def are_mended_for(self, readers: Mapping[str, int]) -> bool:
        try:
            row = self._file.connection.execute("SELECT state FROM cursors WHERE path = ?", (_MENDED,)).fetchone()
            validity, position, tip_hash, versions = orjson.loads(row[0])
        except (sqlite3.Error, TypeError, ValueError):
            return False
        return bool((validity, tip_hash, versions) == (self._validity(""), self._hash_at(position), readers))

    def note_mended_for(self, readers: Mapping[str, int]) -> None:
        """With no readers, note that a file waits to be mended."""
        tip = self._log.tip()
        self._write(_MENDED, (self._validity(""), tip.position, tip.hash if tip.position else None, readers))

    def close(self) -> None:
        self._file.close()

    def _write(self, key: bytes, state: object) -> None:
        # Ids that JSON cannot spell, or a full disk, cost only the shortcut.
        with suppress(StoreError, TypeError), self._file.transaction() as db:
            db.execute("REPLACE INTO cursors VALUES (?, ?)", (key, orjson.dumps(state, default=tuple)))

    def _validity(self, options: str) -> str:
        return f"{_VERSION} {self._log.id} {options}"

    def _hash_at(self, position: int) -> str | None:
        """A log that was restored from a backup has its old id, but not the events that came later."""
        if position not in self._tips:
            record = self._log.at(position)
            self._tips[position] = record.envelope.hash if record else None
        return self._tips[position]

    def _seam(self, path: Path, cursor: Cursor) -> str | None:
        """A digest of the file's start and of the bytes before the point of resumption."""
        if not cursor.resumption or not cursor.resumption.offset:
            return None
        length = min(_WINDOW, cursor.resumption.offset)
        with path.open("rb") as file:
            start = file.read(length)
            file.seek(cursor.resumption.offset - length)
            return sha256(self._log.salt.encode() + start + file.read(length)).hexdigest()


def _open(path: Path) -> SqliteFile:
    file = SqliteFile(path, {"cursors"}, synchronous="OFF")
    try:
        file.connection.execute("CREATE TABLE IF NOT EXISTS cursors (path BLOB PRIMARY KEY, state BLOB NOT NULL)")
    except sqlite3.Error as error:
        file.close()
        raise file.explain(error) from None
    return file


def _size_and_time(path: str | Path) -> tuple[int, int]:
    try:
        status = Path(path).stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _key(path: Path) -> bytes:
    return os.fsencode(path.absolute())
