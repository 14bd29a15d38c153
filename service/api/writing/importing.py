"""Taking in history from files."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.api.forgetting.erase import erase
from continuity.api.request import project_to_write
from continuity.api.store import Store
from continuity.capture.spool import Spool
from continuity.commands.maintenance.erasure import Erasure, ErasureTarget
from continuity.commands.projects.exclusion import ExcludedError
from continuity.commands.projects.project import Project
from continuity.events.errors import ContinuityError
from continuity.projections.engine.table_runner import Progress
from continuity.sources.projects import Projects

# The readers are loaded when an import starts, so that no other command pays for them.
if TYPE_CHECKING:
    from continuity.capture.intake import Intake
    from continuity.sources.discovery import SourceLag
    from continuity.sources.importer import Importer
    from continuity.sources.report import Tally

PathName = str | os.PathLike[str]


def import_paths(
    store: Store, paths: PathName | Iterable[PathName] | None, project: str | None, progress: Progress | None
) -> "Tally":
    named = None if project is None else Project.of(key=project_to_write(store, project), told_by="name")
    if named and Projects(excluded=store.settings.excluded_projects).excludes_keys([named.key]):
        raise ExcludedError
    if paths is None:
        from continuity.sources.discovery import host_locations

        found = [path for location in host_locations() for path in location.files()]
        with _importer(store, named, progress) as importer:
            tally = importer.run(found, discovered=True)
            if not named:
                importer.mend_known_files()  # also those that were once imported from elsewhere
    else:
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        checked = [_path(each) for each in given]
        with _importer(store, named, progress) as importer:
            tally = importer.run(checked)
    if tally.errors and not tally.formats:
        raise ContinuityError("; ".join(tally.report().errors))
    return tally


def import_transcript(store: Store, path: PathName, seconds: float | None = None) -> "Tally":
    """A host's transcript with those of its subagents, unanalysed. If `seconds` run out, a later call goes on."""
    from continuity.sources.discovery import with_subagents

    deadline = None if seconds is None or seconds == math.inf else time.monotonic() + seconds
    with _importer(store, deadline=deadline) as importer:
        return importer.run(with_subagents(Path(path)), discovered=True)


def mend_known_files(store: Store, meanwhile: Callable[[], None]) -> "Tally":
    """What the hooks' imports leave undone after an upgrade. It calls `meanwhile` between pieces of work."""
    with _importer(store, progress=lambda done, total: meanwhile()) as importer:
        return importer.mend_known_files()


def intake(
    store: Store, projects: Projects | None = None, seconds: float = math.inf, *, all_watched: bool = False
) -> "Intake":
    from continuity.capture.intake import Intake, Recorder

    projects = projects or Projects(excluded=store.settings.excluded_projects)
    recorder = Recorder(store.home, store.log, projects, store.handle, partial(import_transcript, store))
    return Intake(recorder, seconds, all_watched=all_watched)


def take_in_spool(store: Store) -> None:
    """Also what seems taken in: a note knows nothing of subagents' files, nor of a backup that was put back."""
    if Spool(store.home).due(all_watched=True):
        intake(store, all_watched=True).take_all()


def source_lags(store: Store) -> "list[SourceLag]":
    from continuity.sources.cursors import Cursors
    from continuity.sources.discovery import host_locations, lag_of

    projects = Projects(excluded=store.settings.excluded_projects)
    with closing(Cursors(store.home, store.log)) as cursors:
        return [lag for location in host_locations() if (lag := lag_of(location, cursors, projects)).files]


@contextmanager
def _importer(
    store: Store,
    project: Project | None = None,
    progress: Progress | None = None,
    *,
    deadline: float | None = None,
) -> "Iterator[Importer]":
    from continuity.sources.cursors import Cursors
    from continuity.sources.importer import Destination, Importer

    store.handle([])  # a store that is closed or cannot be written says so before any file is read

    def erase_bodies(bodies: Mapping[str, object]) -> None:
        erase(store, Erasure(store.log, ErasureTarget(bodies=bodies)))

    destination = Destination(
        store.home, store.log, store.lifecycle, store.handle, erase_bodies, store.views.own_files.holds
    )
    projects = Projects(project, store.settings.excluded_projects)
    with closing(Cursors(store.home, store.log)) as cursors, store.scrubbing():
        yield Importer(destination, cursors, projects, progress, deadline)


def _path(name: object) -> Path:
    text = os.fspath(name) if isinstance(name, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise ContinuityError(f"paths: {name!r:.60} is not a path")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's raises for an unknown user
