"""Compares the projections with a fresh rebuild from the log."""

import sqlite3
import tempfile
from collections.abc import Collection, Sequence
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from continuity.events.log import Log, Tip
from continuity.projections.disk.leftovers import SCRATCH_PREFIX
from continuity.projections.engine.checkpoints import checkpoints
from continuity.projections.engine.file_runner import FileRunner
from continuity.projections.engine.table_runner import Progress, TableRunner
from continuity.projections.projector import FileProjector, TableProjector
from continuity.projections.view import View


class Difference(NamedTuple):
    projector: str
    output: str  # a table, or a file's path in the home
    problem: str


class _Survey(NamedTuple):
    tip: Tip
    flushed_at: int
    unflushed: set[tuple[str, str]]
    digests: dict[tuple[str, str], str]  # by projector and output
    units: dict[tuple[str, str], str]


def differences(log: Log, views: TableRunner, files: FileRunner, progress: Progress | None = None) -> list[Difference]:
    """Others may write meanwhile: the rebuild stops where the tables stood, and files in flux are passed over."""
    projectors = list(files.projectors.values())
    files.flush()
    found = views.read(lambda view: _survey(view, views, projectors))
    # The rebuild holds the same text as the home, so it stays under the home's protection.
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=views.home) as scratch:
        fresh = TableRunner(Path(scratch), log, views.projectors, projectors)
        try:
            fresh.read(lambda view: None, progress, found.tip)
            FileRunner(fresh).flush(to=found.tip)
            expected = fresh.read(lambda view: _survey(view, fresh, projectors), to=found.tip)
        finally:
            fresh.close()

    changed = views.read(
        lambda view: {(each.name, unit) for each in projectors for unit in each.changed(view, found.flushed_at)}
    )
    units = views.read(_units) | found.units | expected.units
    in_flux = changed | found.unflushed
    return [
        Difference(*key, _problem(key, found.digests, expected.digests, views.home))
        for key in sorted(found.digests.keys() | expected.digests.keys())
        if found.digests.get(key) != expected.digests.get(key) and (key[0], units.get(key)) not in in_flux
    ]


def _problem(
    key: tuple[str, str], found: Collection[tuple[str, str]], expected: Collection[tuple[str, str]], home: Path
) -> str:
    if key not in found:
        is_taken = "/" in key[1] and (home / key[1]).exists()
        return (
            "is missing until the file in its place, which is not Continuity's, is moved" if is_taken else "is missing"
        )
    return "differs from a rebuild" if key in expected else "is not made by a rebuild"


def _survey(view: View, views: TableRunner, file_projectors: Sequence[FileProjector]) -> _Survey:
    digests = {
        (projector.name, table): _table_digest(view.db, projector, table)
        for projector in views.projectors
        for table in projector.schema
    }
    of_folder = {each.folder: each.name for each in file_projectors}
    for path in views.own_files.listed().union(path for _, path in _units(view)):
        try:
            with (views.home / path).open("rb") as file:
                digests[of_folder[path.partition("/")[0]], path] = file_digest(file, "sha256").hexdigest()
        except OSError:  # it is missing, or has just been replaced
            continue
    points = checkpoints(view.db)
    return _Survey(
        tip=Tip(view.position, points[views.projectors[0].name].hash),
        flushed_at=min(
            (points[each.name].position if each.name in points else 0 for each in file_projectors),
            default=view.position,
        ),
        unflushed=set(view.rows("SELECT projector, unit FROM stale_units")),
        digests=digests,
        units=_units(view),
    )


def _units(view: View) -> dict[tuple[str, str], str]:
    return {(projector, path): unit for projector, unit, path in view.rows("SELECT projector, unit, path FROM files")}


def _table_digest(db: sqlite3.Connection, projector: TableProjector, table: str) -> str:
    # A sum does not depend on the order of the rows.
    return hex(sum(int.from_bytes(sha256(repr(row).encode()).digest()) for row in projector.contents(db, table)))
