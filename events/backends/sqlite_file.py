"""One SQLite file, shared safely between threads and processes, whose faults are told in plain words."""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from continuity.events.errors import StoreError

PATIENCE_SECONDS = 120.0
_CHECKPOINT_WAIT_MS = 500
_OLDEST_SQLITE = (3, 35, 0)  # the first to take ON CONFLICT DO UPDATE without a target

# What a file system without shared memory maps, or without locks, makes of a write-ahead log.
_NO_WAL = (sqlite3.SQLITE_IOERR_SHMMAP, sqlite3.SQLITE_IOERR_SHMLOCK, sqlite3.SQLITE_IOERR_LOCK)

_REMEDIES = {
    sqlite3.SQLITE_FULL: "free some disk space and try again",
    sqlite3.SQLITE_IOERR: "check the disk and its free space",
    sqlite3.SQLITE_READONLY: "make the home writable, or choose another with --home",
    sqlite3.SQLITE_CANTOPEN: "make the home writable, or choose another with --home",
    sqlite3.SQLITE_BUSY: "another process holds it; try again",
}


class BusyError(StoreError):
    """Another connection holds the write lock."""


class DamagedFileError(StoreError):
    def __init__(self, path: Path, cause: Exception) -> None:
        super().__init__(f"{path} is damaged ({cause}); restore it from a backup")
        self.path = path


class ForeignFileError(StoreError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was not written by Continuity; move it away, or choose another home with --home")


class SqliteFile:
    """A database that has tables, but none of `own_tables`, is another program's, and is left as it is."""

    def __init__(
        self,
        path: Path,
        own_tables: Collection[str],
        synchronous: str,
        page_size: int = 4096,
        patience: float = PATIENCE_SECONDS,
    ) -> None:
        self.path = path
        self.lock = threading.RLock()
        try:
            _create_for_owner(path)
            self._inode = path.stat().st_ino
        except OSError as error:
            remedy = _REMEDIES[sqlite3.SQLITE_FULL if error.errno == errno.ENOSPC else sqlite3.SQLITE_CANTOPEN]
            raise StoreError(f"cannot create {path} ({error.strerror}); {remedy}") from None
        try:
            self.connection = sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
            self.connection.execute(f"PRAGMA page_size = {page_size}")  # it takes effect on a new file only
            if (tables := tables_in(self.connection)) and tables.isdisjoint(own_tables):
                self.connection.close()
                raise ForeignFileError(path)
            for each in (path, *side_files(path)):
                _close_to_others(each)  # a copy from a backup has the mode that `cp` gave it
            self._enter_wal_mode(patience)
            self.connection.execute(f"PRAGMA synchronous = {synchronous}")
            self.connection.execute("PRAGMA secure_delete = ON")
            self.connection.execute("PRAGMA fullfsync = ON")  # a plain fsync on macOS stops at the drive's cache
        except sqlite3.Error as error:
            raise self.explain(error) from None

    def is_gone(self) -> bool:
        """Whether it was deleted or replaced, so that this connection is to a file that nobody else sees."""
        try:
            return self.path.stat().st_ino != self._inode
        except OSError as error:
            return isinstance(error, FileNotFoundError)

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                self.connection.execute(f"BEGIN {mode}")
                try:
                    yield self.connection
                    self.connection.execute("COMMIT")
                except BaseException:
                    self.connection.rollback()
                    raise
            except sqlite3.Error as error:
                raise self.explain(error) from error

    def purge(self) -> bool:
        """Move the write-ahead log into the file and empty it. False if a reader still needs its old pages."""
        with self.lock:
            try:
                return _checkpoint(self.connection)
            except sqlite3.Error as error:
                raise self.explain(error) from None

    def rewrite(self) -> bool:
        """As `purge`, and take off the disk every trace of deleted rows.

        `secure_delete` zeroes a deleted row, but not the copies left behind when it was moved between pages.
        """
        try:
            # A connection of its own, so that this process's other threads read on.
            with closing(sqlite3.connect(self.path, timeout=PATIENCE_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA fullfsync = ON")
                if not _checkpoint(db):  # it is not worth starting while a reader holds the old pages
                    return False
                db.execute("VACUUM")
                return _checkpoint(db)
        except sqlite3.Error as error:
            raise self.explain(error) from None

    def close(self) -> None:
        with self.lock:
            self.connection.close()

    def explain(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # A read falls short where the write-ahead log was deleted under another process.
        is_short = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHORT_READ
        if is_short or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return DamagedFileError(self.path, error)
        if getattr(error, "sqlite_errorcode", 0) in _NO_WAL:
            return self._without_wal(error.sqlite_errorname)
        remedy = _REMEDIES.get(code, "run `continuity doctor`")
        kind = BusyError if code == sqlite3.SQLITE_BUSY else StoreError
        return kind(f"cannot use {self.path} ({error}); {remedy}")

    def _enter_wal_mode(self, patience: float) -> None:
        # When several processes create one file, this is refused at once, without the busy timeout.
        deadline = time.monotonic() + patience
        while True:
            try:
                (mode,) = self.connection.execute("PRAGMA journal_mode = WAL").fetchone()
                if mode != "wal":
                    self.connection.close()
                    raise self._without_wal(f"the journal stays in {mode} mode")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _without_wal(self, cause: str) -> StoreError:
        return StoreError(
            f"SQLite's write-ahead log (WAL) does not work in {self.path.parent} ({cause}), as on some network drives "
            "and folders shared with a virtual machine; choose a home on a local disk, with --home or CONTINUITY_HOME"
        )


def _checkpoint(db: sqlite3.Connection) -> bool:
    (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
    busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    db.execute(f"PRAGMA busy_timeout = {patience}")
    return not busy


def require_fit_sqlite() -> None:
    remedy = f"use a Python with SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later and its JSON functions"
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(f"this Python has SQLite {sqlite3.sqlite_version}, which is too old; {remedy}")
    if sqlite3.sqlite_version_info < (3, 38):  # until then a build had to ask for them
        with closing(sqlite3.connect(":memory:")) as db:
            try:
                db.execute("SELECT json(1)")
            except sqlite3.OperationalError:
                raise StoreError(f"this Python's SQLite was built without JSON; {remedy}") from None


def tables_in(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}


def side_files(path: Path) -> list[Path]:
    return [Path(f"{path}-{suffix}") for suffix in ("wal", "shm")]


def delete_database(path: Path) -> None:
    for each in (*side_files(path), path):
        each.unlink(missing_ok=True)


def _create_for_owner(path: Path) -> None:
    """SQLite gives its side files the mode of the main one."""
    folder = path.parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.exists():
        return
    # A folder that was made for the store is closed to others. One with other things in it is not ours to change.
    if all(entry.name in (".gitignore", "config.toml") for entry in folder.iterdir()):
        _close_to_others(folder)
    if any(map(Path.exists, side_files(path))):
        _drop_orphaned_side_files(path)
    if path.exists():
        return
    # Closing a descriptor of a file that is open elsewhere in the process would drop SQLite's locks on it,
    # so only a new file is opened here.
    os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))


def _drop_orphaned_side_files(path: Path) -> None:
    """A process that has the deleted file open still holds them, and a new file must not share them."""
    from filelock import FileLock

    with FileLock(path.with_name(".continuity-create.lock"), mode=0o600):
        if not path.exists():  # else they are those of a file that another process has just made
            for each in side_files(path):
                each.unlink(missing_ok=True)


def _close_to_others(path: Path) -> None:
    with suppress(OSError):  # some file systems have no modes
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)
