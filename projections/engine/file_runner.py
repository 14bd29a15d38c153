"""Keeps the projected files in step with the tables, rewriting only the units that changed."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from continuity.events.envelope import GENESIS
from continuity.events.log import Tip
from continuity.projections.disk.atomic import write_atomically
from continuity.projections.engine.checkpoints import Checkpoint, checkpoints, save_checkpoint
from continuity.projections.engine.table_runner import Progress, TableRunner
from continuity.projections.file_parts import KeptParts, Part
from continuity.projections.projector import FileProjector
from continuity.projections.view import View

# Other processes cannot project while files are written, so the work is done a little at a time.
_UNITS_AT_A_TIME = 25
_BYTES_AT_A_TIME = 8_000_000
_PARTS_AT_A_TIME = 25

_Due = Sequence[tuple[KeptParts, Part]]
_Builds = dict[str, tuple[str, str]]


class FileRunner:
    def __init__(self, views: TableRunner, on_taken: Callable[[Path], None] = lambda path: None) -> None:
        """`on_taken` hears of a file that is not written, since somebody else's is in its place."""
        self._on_taken = on_taken
        self.projectors = {projector.name: projector for projector in views.renderers}
        self._views = views

    def flush(self, progress: Progress | None = None, to: Tip | None = None) -> None:
        """Stale units are noted in the database first, so that an interrupted flush goes on where it stopped."""
        if not self._views.read(self._is_behind, to=to):
            return
        total = self._views.write(self._note_stale_units, to)
        self._prepare_parts(to)
        done = 0
        while done < total and (written := self._views.write(self._write_some, to)):
            done += written
            if progress:
                progress(min(done, total), total)

    def note_missing(self) -> None:
        """Have the next flush bring back the files that somebody deleted."""

        def missing(view: View) -> list[tuple[str, str]]:
            listed = view.rows("SELECT projector, unit, path FROM files")
            return [(projector, unit) for projector, unit, path in listed if not (self._views.home / path).exists()]

        if units := self._views.read(missing):
            self._views.write(
                lambda view: view.db.executemany("INSERT OR IGNORE INTO stale_units VALUES (?, ?)", units)
            )

    def _is_behind(self, view: View) -> bool:
        points = checkpoints(view.db)
        return bool(view.rows("SELECT 1 FROM stale_units LIMIT 1")) or any(
            name not in points
            or (points[name].version, points[name].position) != (projector.output_version, view.position)
            for name, projector in self.projectors.items()
        )

    def _note_stale_units(self, view: View) -> int:
        points = checkpoints(view.db)
        view.db.executemany("DELETE FROM stale_units WHERE projector = ?", self._retired(view))
        for name, projector in self.projectors.items():
            point = points.get(name)
            after = (
                point.position if point and point.version == projector.output_version else self._clear(view, projector)
            )
            units = [(name, unit) for unit in projector.changed(view, after)]
            view.db.executemany("INSERT OR IGNORE INTO stale_units VALUES (?, ?)", units)
            # The tables vouch for the log and for erasures, so a file's checkpoint needs neither hash nor build.
            save_checkpoint(view.db, name, Checkpoint(projector.output_version, view.position, GENESIS, "", 0))
        return int(view.value("SELECT count(*) FROM stale_units"))

    def _retired(self, view: View) -> list[tuple[str]]:
        return [row for row in view.rows("SELECT DISTINCT projector FROM stale_units") if row[0] not in self.projectors]

    def _clear(self, view: View, projector: FileProjector) -> int:
        self._views.remove_files(view.db, f"{projector.folder}/")
        view.db.execute("DELETE FROM files WHERE projector = ?", (projector.name,))
        view.db.execute("DELETE FROM file_parts WHERE projector = ?", (projector.name,))
        return 0

    def _prepare_parts(self, to: Tip | None) -> None:
        """Without the write lock, since a large project has thousands, and every other process would wait for them."""
        builds, due = self._views.read(lambda view: (_builds(view), self._outdated_parts(view)), to=to)
        for start in range(0, len(due), _PARTS_AT_A_TIME):
            some = due[start : start + _PARTS_AT_A_TIME]
            if not (contents := self._views.read(partial(_make, builds, some), to=to)):
                return
            self._views.write(partial(_keep, builds, some, contents), to)

    def _outdated_parts(self, view: View) -> _Due:
        due: list[tuple[KeptParts, Part]] = []
        for name, unit in view.rows("SELECT projector, unit FROM stale_units"):
            if wanted := self.projectors[name].parts(view, unit):
                kept = KeptParts(name, unit)
                due += ((kept, part) for part in kept.outdated(view, wanted))
        return due

    def _write_some(self, view: View) -> int:
        units: dict[tuple[str, str], dict[str, bytes]] = {}
        size = 0
        for name, unit in view.rows("SELECT projector, unit FROM stale_units LIMIT :limit", limit=_UNITS_AT_A_TIME):
            projector = self.projectors[name]
            files = {f"{projector.folder}/{path}": content for path, content in projector.render(view, unit).items()}
            units[name, unit] = files
            if (size := size + sum(map(len, files.values()))) > _BYTES_AT_A_TIME:
                break
        of_unit = "FROM files WHERE projector = ? AND unit = ?"
        earlier = {path for key in units for (path,) in view.db.execute(f"SELECT path {of_unit}", key)}
        wanted = [path for files in units.values() for path in files]
        own = self._views.own_files.claim(wanted, earlier)
        for key, files in units.items():
            view.db.execute(f"DELETE {of_unit}", key)
            view.db.execute("DELETE FROM stale_units WHERE projector = ? AND unit = ?", key)
            for path, content in files.items():
                if path in own:
                    write_atomically(self._views.home / path, content)
                    view.db.execute("INSERT INTO files VALUES (?, ?, ?)", (*key, path))
                else:
                    self._on_taken(self._views.home / path)
        self._views.own_files.remove(earlier.difference(wanted))
        return len(units)


def _builds(view: View) -> _Builds:
    """An erasure or a rebuild changes these. A part from before it may hold forgotten words, and is not kept."""
    return {name: (point.version, point.build) for name, point in checkpoints(view.db).items()}


def _make(builds: _Builds, due: _Due, view: View) -> list[bytes]:
    return [part.make(view) for _, part in due] if _builds(view) == builds else []


def _keep(builds: _Builds, due: _Due, contents: Sequence[bytes], view: View) -> None:
    if _builds(view) == builds:
        for (kept, part), content in zip(due, contents, strict=True):
            kept.keep(view, part, content)
