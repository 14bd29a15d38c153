"""The log in a local SQLite file."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from continuity.events.backends.sqlite_file import PATIENCE_SECONDS, SqliteFile
from continuity.events.envelope import random_key
from continuity.events.errors import StoreError
from continuity.events.log import Log, Tip
from continuity.events.migrations import Step, latest_format, migrate_sqlite

_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE events (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, version INTEGER NOT NULL,
        project TEXT, family TEXT, segment TEXT, session TEXT,
        occurred_at INTEGER NOT NULL, recorded_at INTEGER NOT NULL,
        source_key TEXT NOT NULL, facts TEXT NOT NULL, body_digest TEXT, hash TEXT NOT NULL)""",
    "CREATE TABLE bodies (position INTEGER PRIMARY KEY, salt BLOB NOT NULL, content TEXT NOT NULL, vectors BLOB)",
    "CREATE TABLE heads (key TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TRIGGER events_are_never_updated BEFORE UPDATE ON events
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
    """CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
    # This also stops INSERT OR REPLACE, which deletes without firing the trigger above.
    """CREATE TRIGGER events_are_appended_in_order BEFORE INSERT ON events
        WHEN NEW.position != 1 + coalesce((SELECT max(position) FROM events), 0)
            OR EXISTS (SELECT 1 FROM events WHERE id = NEW.id)
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
)


class SqliteLog(Log):
    _FORMAT = "SELECT user_version FROM pragma_user_version"

    def __init__(self, path: Path, patience: float = PATIENCE_SECONDS) -> None:
        self.file = SqliteFile(path, {"bodies", "heads"}, synchronous="FULL", patience=patience)
        try:
            if self._format() == 0:
                self._create()
            self._migrate()
        except StoreError:
            self.close()
            raise

    def transaction(self) -> AbstractContextManager[object]:
        return self.file.transaction()

    def tip(self) -> Tip:
        """Every read and write starts here. One to a file that is gone would be lost, or project what the log lacks."""
        if self.file.is_gone():
            raise StoreError(f"{self.file.path} was moved or replaced while in use; start this program again")
        return super().tip()

    def purge(self) -> bool:
        return self.file.rewrite()

    def take_identity_of(self, original: Log) -> None:
        """Make this empty log the start of a copy, which recognises what the original would."""
        with self.transaction():
            self._change("UPDATE meta SET value = ? WHERE key = ?", [(original.id, "id"), (original.salt, "salt")])

    def file_damage(self) -> str | None:
        """What SQLite finds wrong with the pages and indexes that a reading of the events does not touch."""
        [(verdict,)] = self._query("PRAGMA integrity_check(1)")
        return None if verdict == "ok" else " ".join(verdict.split())

    def close(self) -> None:
        self.file.close()

    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self.file.lock:
            try:
                return self.file.connection.execute(sql, values).fetchall()
            except sqlite3.Error as error:
                raise self.file.explain(error) from None

    def _change(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.file.connection.executemany(sql, rows)

    def _apply(self, steps: dict[int, Step]) -> None:
        migrate_sqlite(self.file.connection, steps)

    def _unfit(self, problem: str) -> StoreError:
        return StoreError(f"{self.file.path} {problem}")

    def _create(self) -> None:
        with self.file.transaction() as db:
            if self._format():  # another process was quicker
                return
            for statement in _SCHEMA:
                db.execute(statement)
            db.executemany("INSERT INTO meta VALUES (?, ?)", [("id", random_key()), ("salt", random_key())])
            db.execute(f"PRAGMA user_version = {latest_format()}")
