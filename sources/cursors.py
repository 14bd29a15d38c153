"""How far each file has been imported. A cursor is only a shortcut: without it, the file is read again."""

import os
import sqlite3
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import orjson

from continuity.events.errors import StoreError
from continuity.events.log import Log
from continuity.events.sqlite_file import DamagedFileError, SqliteFile
from continuity.sources.reader import Resumption

FILE_NAME = "cursors.db"

# Raise it when readers learn to see more, so that old files are read again.
_VERSION = 1
_WINDOW = 4096


class Stamp(NamedTuple):
    """Changes whenever a file does."""

    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        stamp = cls(status.st_size, status.st_mtime_ns)
        with suppress(OSError):
            # A database's newest rows are in its write-ahead log.
            if (journal := Path(f"{path}-wal").stat()).st_size:
                return cls(stamp.size + journal.st_size, max(stamp.modified, journal.st_mtime_ns))
        return stamp


class Cursor(NamedTuple):
    stamp: Stamp
    finished: bool
    reader: str
    found: int
    skipped: int
    projects: list[str]
    resumption: Resumption | None


class Cursors:
    def __init__(self, home: Path, log: Log) -> None:
        self._log = log
        self._tips: dict[int, str | None] = {}
        path = home / FILE_NAME
        try:
            self._file = _open(path)
        except DamagedFileError:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            self._file = _open(path)

    def get(self, path: Path, options: str = "") -> Cursor | None:
        """The cursor, if the log still holds all that it stands for. It resumes only a file that has just grown."""
        try:
            row = self._file.connection.execute("SELECT state FROM cursors WHERE path = ?", (_key(path),)).fetchone()
            validity, position, tip_hash, seam, (stamp, *fields, resumption) = orjson.loads(row[0])
        except (sqlite3.Error, TypeError, ValueError):
            return None
        if validity != self._validity(options) or self._hash_at(position) != tip_hash:
            return None
        cursor = Cursor._make((Stamp(*stamp), *fields, Resumption(*resumption) if resumption else None))
        now = Stamp.of(path)
        if now == cursor.stamp or not cursor.resumption:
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
        # Ids that JSON cannot spell, or a full disk, cost only the shortcut.
        with suppress(StoreError, TypeError), self._file.transaction() as db:
            db.execute("REPLACE INTO cursors VALUES (?, ?)", (_key(path), orjson.dumps(state, default=tuple)))

    def close(self) -> None:
        self._file.close()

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
        if cursor.resumption is None:
            return None
        length = min(_WINDOW, cursor.resumption.offset)
        with path.open("rb") as file:
            start = file.read(length)
            file.seek(cursor.resumption.offset - length)
            return sha256(self._log.salt.encode() + start + file.read(length)).hexdigest()


def _open(path: Path) -> SqliteFile:
    file = SqliteFile(path, synchronous="OFF")
    try:
        file.connection.execute("CREATE TABLE IF NOT EXISTS cursors (path BLOB PRIMARY KEY, state BLOB NOT NULL)")
    except sqlite3.Error as error:
        file.close()
        raise file.explain(error) from None
    return file


def _key(path: Path) -> bytes:
    return os.fsencode(path.absolute())
