"""An owner's envelopes and head rows in the owner's own terms. It holds no text, and is made again from the log."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from continuity.commands.owners.translation import Counterparts, inward
from continuity.commands.state import HEADS_VERSION, State
from continuity.events.backends.sqlite_file import DamagedFileError, SqliteFile, delete_database
from continuity.events.envelope import GENESIS, Envelope, payload_of
from continuity.events.log import Tip
from continuity.events.migrations import latest_format
from continuity.events.owners import Owner

START = Tip(0, GENESIS)

_VERSION = f"1.{HEADS_VERSION}.{latest_format()}"  # raise the first number when the tables or the translation change
_TABLES = {
    # `origin` and `origin_id` are the event's position and id in the whole log.
    "events": f"""(position INTEGER PRIMARY KEY, {", ".join(Envelope._fields[1:])}, origin INTEGER UNIQUE,
        origin_id TEXT UNIQUE, UNIQUE (id))""",
    "heads": "(key TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID",
    "followed": "(position INTEGER, hash TEXT, version TEXT)",  # how far the whole log has been read
}


class OwnerIndex:
    """Its lock is taken last: nothing waits for the whole log while it holds that."""

    def __init__(self, path: Path, owner: Owner) -> None:
        self._path = path
        self._owner = owner
        self._lock = threading.RLock()
        self._file: SqliteFile | None = None

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with self._open().transaction(mode) as db:
                    yield db
            except DamagedFileError:
                self.close()
                delete_database(self._path)
                raise

    def followed(self) -> Tip:
        with self.transaction("DEFERRED") as db:
            return _followed(db)

    def take_in(self, envelopes: Sequence[Envelope], after: Tip, through: Tip) -> None:
        """Add the owner's among these envelopes of the whole log, unless another thread or process was quicker."""
        with self.transaction() as db:
            if _followed(db) != after:
                return
            if after == START:
                _empty(db)
            state = State("", lambda key: _value(db, "SELECT state FROM heads WHERE key = ?", key))
            here = Counterparts(
                lambda event: _value(db, "SELECT id FROM events WHERE origin_id = ?", event),
                lambda origin: int(_value(db, "SELECT count(*) FROM events WHERE origin <= ?", origin) or 0),
            )
            position, last_hash = db.execute("SELECT max(position), hash FROM events").fetchone()
            position, last_hash = position or 0, last_hash or GENESIS
            for origin in envelopes:
                own = inward(self._owner, origin, here)
                if own and not _value(db, "SELECT id FROM events WHERE id = ?", own.id):
                    own = own._replace(position=(position := position + 1))
                    own = own._replace(hash=(last_hash := own.chained_hash(last_hash)))
                    row = (*own, origin.position, origin.id)
                    db.execute(f"INSERT INTO events VALUES ({', '.join('?' * len(row))})", row)
                    state.evolve(own, payload_of(own))
            db.executemany("INSERT OR REPLACE INTO heads VALUES (?, ?)", state.take_changes().items())
            db.execute("UPDATE followed SET position = ?, hash = ?", through)

    def empty(self) -> None:
        with self.transaction() as db:
            _empty(db)

    def close(self) -> None:
        """The next use opens it again."""
        with self._lock:
            if self._file:
                self._file.close()
            self._file = None

    def _open(self) -> SqliteFile:
        if self._file and self._file.is_gone():
            self.close()
        if self._file is None:
            self._file = SqliteFile(self._path, {"followed"}, synchronous="NORMAL")
            with self._file.transaction() as db:
                for table, columns in _TABLES.items():
                    db.execute(f"CREATE TABLE IF NOT EXISTS {table} {columns}")
        return self._file


def _followed(db: sqlite3.Connection) -> Tip:
    row = db.execute("SELECT position, hash FROM followed WHERE version = ?", (_VERSION,)).fetchone()
    return Tip(*row) if row else START


def _empty(db: sqlite3.Connection) -> None:
    for table, columns in _TABLES.items():
        db.execute(f"DROP TABLE {table}")
        db.execute(f"CREATE TABLE {table} {columns}")
    db.execute("INSERT INTO followed VALUES (?, ?, ?)", (*START, _VERSION))


def _value(db: sqlite3.Connection, sql: str, value: object) -> str | None:
    row = db.execute(sql, (value,)).fetchone()
    return row[0] if row else None
