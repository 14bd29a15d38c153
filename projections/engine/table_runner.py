"""Keeps the tables in `views.db` in step with the log, and rebuilds those that are outdated or damaged."""

import sqlite3
import threading
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from continuity.events.backends.sqlite_file import BusyError, DamagedFileError, SqliteFile, delete_database, tables_in
from continuity.events.envelope import GENESIS, random_key
from continuity.events.errors import StoreError
from continuity.events.log import Log, Tip
from continuity.events.types import ContentErased
from continuity.projections.disk.leftovers import remove_restore_output, remove_scratch_folders
from continuity.projections.disk.own_files import OwnFiles
from continuity.projections.engine.batches import next_batch, without_collecting
from continuity.projections.engine.checkpoints import BOOKKEEPING, OWN_TABLES, Checkpoint, checkpoints, save_checkpoint
from continuity.projections.engine.erasures import erased_between, withdraw_files
from continuity.projections.projector import FileProjector, TableProjector
from continuity.projections.view import View

Answer = TypeVar("Answer")
Progress = Callable[[int, int], None]  # how many are done, and of how many

_CACHE_KB = 32_000  # a batch that fits in the cache writes each page once
# A reader that cannot get the write lock looks again whether its holder has done the work meanwhile.
_LOCK_WAIT_MS = 100
_LOCK_ATTEMPTS = 3_000


class TableRunner:
    def __init__(
        self, home: Path, log: Log, projectors: Sequence[TableProjector], renderers: Sequence[FileProjector]
    ) -> None:
        self.home = home
        self.projectors = projectors
        self.renderers = renderers
        self.own_files = OwnFiles(home, log, {each.folder for each in renderers})
        self.after_erasure: Callable[[], None] = lambda: None  # called once the tables are without what it took
        self._path = home / "views.db"
        self._log = log
        self._lock = threading.RLock()
        self._file: SqliteFile | None = None
        self._cache: dict[str, Any] = {}
        self._builds: list[str] = []
        self._met_erasure = False
        self._holds_dropped_pages = self._holds_deleted_rows = False

    def read(self, query: Callable[[View], Answer], progress: Progress | None = None, to: Tip | None = None) -> Answer:
        """Answer from tables that hold every event acknowledged so far."""
        return self._when_current(query, "DEFERRED", progress, to)

    def write(self, change: Callable[[View], Answer], to: Tip | None = None) -> Answer:
        """As `read`, but with every other process's projectors shut out."""
        return self._when_current(change, "IMMEDIATE", None, to)

    def discard(self, names: Collection[str] | None = None) -> None:
        """Have the next read rebuild these projectors, or everything."""

        def forget_checkpoints(db: sqlite3.Connection) -> bool:
            if names is None or not self._follow_this_log(db):
                self._start_over(db)
            db.executemany("DELETE FROM checkpoints WHERE projector = ?", [(name,) for name in names or ()])
            return True

        self._insist(forget_checkpoints)

    def discard_before(self, erasure: int) -> None:
        """Drop from the tables and the files all that the erasures up to that position took."""

        def take_out(db: sqlite3.Connection) -> bool:
            sound = self._sound_checkpoints(db)
            if not sound or not self._follow_this_log(db):
                self._start_over(db)
            elif any(point.clean_through < erasure for point in sound.values()):
                self._take_out(db, sound, erasure)
            return True

        self._insist(take_out)

    def purge(self, *, rewrite: bool = False) -> bool:
        """Take dropped tables off the disk, and with `rewrite` deleted rows too. False if a reader still needs them."""
        with self._lock:
            file, rewrite = self._open(), rewrite or self._holds_deleted_rows
            self._holds_dropped_pages = self._holds_deleted_rows = False
            if not rewrite:
                return file.purge()
        try:
            return file.rewrite()
        except DamagedFileError:
            with self._lock:
                self.close()
                delete_database(self._path)
            return True

    def remove_files(self, db: sqlite3.Connection, prefix: str = "") -> None:
        written = db.execute("SELECT path FROM files").fetchall() if "files" in tables_in(db) else ()
        paths = self.own_files.recognised().union(path for (path,) in written)
        self.own_files.remove(path for path in paths if path.startswith(prefix))

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
            self._file = None

    def close_if_idle(self) -> bool:
        """Close, unless another thread is reading. The next read opens the file again."""
        if is_idle := self._lock.acquire(blocking=False):
            try:
                self.close()
            finally:
                self._lock.release()
        return is_idle

    def _when_current(
        self, act: Callable[[View], Answer], mode: str, progress: Progress | None, to: Tip | None
    ) -> Answer:
        tip = to or self._log.tip()

        def act_if_current(db: sqlite3.Connection) -> tuple[Answer] | None:
            view = self._view(db, tip)
            return (act(view),) if view else None

        refusals = 0
        while (answer := self._attempt(act_if_current, mode)) is None:
            reached = self._attempt(lambda db: self._advance(db, tip), "IMMEDIATE")
            refusals += reached is None or reached >= tip.position
            if refusals > _LOCK_ATTEMPTS:
                raise self._locked_out()
            if progress and reached is not None:
                progress(min(reached, tip.position), tip.position)
        if self._met_erasure:
            self._met_erasure = False
            self.after_erasure()
        if self._holds_dropped_pages or self._holds_deleted_rows:
            self.purge()
        return answer[0]

    def _insist(self, change: Callable[[sqlite3.Connection], bool]) -> None:
        if not any(self._attempt(change, "IMMEDIATE") for _ in range(_LOCK_ATTEMPTS)):
            raise self._locked_out()

    def _attempt(self, act: Callable[[sqlite3.Connection], Answer], mode: str) -> Answer | None:
        """None if the file was locked, or was damaged and has been thrown away."""
        with self._lock:
            try:
                with self._open().transaction(mode) as db:
                    return act(db)
            except BusyError:
                return None
            except DamagedFileError as error:
                if error.path != self._path:
                    raise
                self.close()
                delete_database(self._path)
                return None

    def _view(self, db: sqlite3.Connection, tip: Tip) -> View | None:
        sound = self._sound_checkpoints(db)
        if len(sound) < len(self.projectors) or len({checkpoint.hash for checkpoint in sound.values()}) > 1:
            return None
        reached = next(iter(sound.values()))
        if reached.position < tip.position or not (
            reached.hash == tip.hash or self._is_in_log(reached.position, reached.hash)
        ):
            return None
        if reached.position < reached.clean_through and not self._follow_this_log(db):
            return None
        builds = [checkpoint.build for checkpoint in sound.values()]
        if builds != self._builds:
            self._builds, self._cache = builds, {}
        return View(db, reached.position, cache=self._cache)

    @without_collecting()
    def _advance(self, db: sqlite3.Connection, tip: Tip) -> int:
        """Apply one batch to the projectors that lag, and return how far the slowest has come."""
        if not self._follow_this_log(db):
            self._start_over(db)
        sound = self._sound_checkpoints(db)
        points = {each.name: sound.get(each.name) or self._rebuild(db, each) for each in self.projectors}
        start = min(point.position for point in points.values())
        end = max(tip.position, *(point.position for point in points.values()))
        events = next_batch(self._log, start, end)
        if not events:
            return start
        erasures = [event.envelope.position for event in events if isinstance(event.data, ContentErased)]
        if erasures and any(point.clean_through < erasures[-1] for point in points.values()):
            self._take_out(db, points, erasures[-1])
            self._met_erasure = True
            return start
        last = events[-1].envelope
        for projector in self.projectors:
            point = points[projector.name]
            if point.position < last.position:
                projector.apply(db, events[point.position - start :])
                save_checkpoint(db, projector.name, point._replace(position=last.position, hash=last.hash))
        return last.position

    def _take_out(self, db: sqlite3.Connection, points: dict[str, Checkpoint], erasure: int) -> None:
        """Project again what the erasures up to that one touched, or all if that is much or a rebuild is under way."""
        projected, *others = {point.position for point in points.values()}
        clean_through = min(point.clean_through for point in points.values())
        are_whole = not others and len(points) == len(self.projectors)
        erased = erased_between(self._log, clean_through, erasure, projected) if are_whole else None
        if erased is None:
            self._start_over(db)
            return
        withdraw_files(View(db, projected), erased, self.renderers, self.own_files)
        remove_restore_output(self.home)
        for projector in self.projectors:
            projector.redo(db, erased)
            point = points[projector.name]._replace(build=random_key(), clean_through=erasure)
            save_checkpoint(db, projector.name, point)
        db.execute("DELETE FROM built_from WHERE position < ?", (erasure,))
        db.execute("INSERT INTO built_from VALUES (?, ?)", (erasure, self._log.hash_at(erasure)))
        self._holds_deleted_rows = True

    def _sound_checkpoints(self, db: sqlite3.Connection) -> dict[str, Checkpoint]:
        tables = tables_in(db)
        stored = checkpoints(db) if BOOKKEEPING.keys() <= tables else {}
        return {
            each.name: point
            for each in self.projectors
            if (point := stored.get(each.name)) and point.version == str(each.version) and each.schema.keys() <= tables
        }

    def _follow_this_log(self, db: sqlite3.Connection) -> bool:
        """Not so after an older backup was put back, or when the tables were built from another log."""
        if not BOOKKEEPING.keys() <= tables_in(db):
            return False
        seen = db.execute("SELECT position, hash FROM checkpoints UNION SELECT position, hash FROM built_from")
        return all(self._is_in_log(*event) for event in seen.fetchall())

    def _is_in_log(self, position: int, event_hash: str) -> bool:
        if event_hash == GENESIS:
            return True
        record = self._log.at(position)
        return record is not None and record.envelope.hash == event_hash

    def _rebuild(self, db: sqlite3.Connection, projector: TableProjector) -> Checkpoint:
        for table, statements in projector.schema.items():
            db.execute(f"DROP TABLE IF EXISTS {table}")
            for statement in statements:
                db.execute(statement)
        # Files and the other tables may still hold text from before an erasure that they have yet to meet.
        others = [point.clean_through for point in checkpoints(db).values() if point.hash != GENESIS]
        if not others:
            tip = self._log.tip()
            db.execute("INSERT INTO built_from VALUES (?, ?)", tip)
            others = [tip.position]
        point = Checkpoint(str(projector.version), 0, GENESIS, random_key(), min(others))
        save_checkpoint(db, projector.name, point)
        return point

    def _start_over(self, db: sqlite3.Connection) -> None:
        self.remove_files(db)
        remove_restore_output(self.home)
        if not self._follow_this_log(db):  # else a check that is under way may go on
            remove_scratch_folders(self.home)
        every_table = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in db.execute(every_table).fetchall():
            db.execute(f'DROP TABLE IF EXISTS "{table}"')
            self._holds_dropped_pages = True
        for statement in BOOKKEEPING.values():
            db.execute(statement)
        self._cache = {}

    def _open(self) -> SqliteFile:
        if self._file and self._file.is_gone():
            self.close()
        if self._file is None:
            self._file = SqliteFile(self._path, OWN_TABLES, synchronous="NORMAL", page_size=8192)
            self._file.connection.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
            self._file.connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
            self._file.connection.execute("PRAGMA wal_autocheckpoint = 4000")  # pages; several batches to one sync
        return self._file

    def _locked_out(self) -> StoreError:
        return StoreError(f"{self._path} stays locked; stop the process that holds it, or delete the file")
