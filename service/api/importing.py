"""Taking in history from files."""

import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.api.lattices import Lattices
from continuity.api.maintenance.verify import Protecting
from continuity.capture.spool import Spool
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.maintenance.erasure import Erasure, ErasureTarget
from continuity.commands.projects.project import Project
from continuity.events.errors import ContinuityError, StoreError

# The readers are loaded when an import starts, so that no other command pays for them.
if TYPE_CHECKING:
    from continuity.capture.intake import Intake
    from continuity.sources.lag import SourceLag
    from continuity.sources.projects import Projects
    from continuity.sources.report import ImportReport, Tally

PathName = str | os.PathLike[str]


class Importing(Lattices, Protecting):
    def import_paths(
        self,
        paths: PathName | Iterable[PathName] | None = None,
        project: str | None = None,
        *,
        analyze: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> "ImportReport":
        """Import files and folders, or with None all the history that hosts keep on this machine.

        What cannot be read is listed in the report, and is an error only if nothing else could be.
        """
        named = None if project is None else Project.of(key=project, told_by="name")
        if paths is None:
            from continuity.sources.discovery import host_locations

            found = [path for location in host_locations() for path in location.files()]
            tally = self._import(found, named, progress, discovered=True)
        else:
            given = [paths] if isinstance(paths, str | os.PathLike) else paths
            tally = self._import([_path(each) for each in given], named, progress)
        if tally.errors and not tally.formats:
            raise ContinuityError("; ".join(tally.report().errors))
        if analyze:
            tally.warnings += self._analyze_imported()
        return tally.report()

    def _analyze_imported(self, progress: Callable[[int, int], None] | None = None) -> list[str]:
        """The history is in the log by now, so a model that fails is only a warning."""
        try:
            warning = self.analyze(progress=progress).warning if self._store.embedder else None
        except StoreError:
            raise
        except ContinuityError as error:
            warning = f"imported, but not analysed: {error}"
        return [warning] if warning else []

    def _import_transcript(self, path: PathName, seconds: float | None = None) -> "Tally":
        """A host's transcript with those of its subagents, unanalysed. If `seconds` run out, a later call goes on."""
        transcript = Path(path)
        subagents = sorted(transcript.with_suffix("").glob("subagents/**/agent-*.jsonl"))
        deadline = None if seconds is None else time.monotonic() + seconds
        return self._import([transcript, *subagents], deadline=deadline, discovered=True)

    def _intake(
        self, projects: "Projects | None" = None, seconds: float = math.inf, *, all_watched: bool = False
    ) -> "Intake":
        from continuity.capture.intake import Intake, Recorder
        from continuity.sources.projects import Projects

        store = self._store
        projects = projects or Projects(excluded=store.settings.excluded_projects)
        recorder = Recorder(store.home, store.log, projects, store.handle, self._import_transcript)
        return Intake(recorder, seconds, all_watched=all_watched)

    def _take_in_spool(self) -> None:
        """Also what seems taken in: a note knows nothing of subagents' files, nor of a backup that was put back."""
        if Spool(self._store.home).due(all_watched=True):
            self._intake(all_watched=True).take_all()

    def _source_lags(self) -> "list[SourceLag]":
        from continuity.sources.cursors import Cursors
        from continuity.sources.discovery import host_locations
        from continuity.sources.lag import lag_of
        from continuity.sources.projects import Projects

        projects = Projects(excluded=self._store.settings.excluded_projects)
        with closing(Cursors(self._store.home, self._store.log)) as cursors:
            return [lag for location in host_locations() if (lag := lag_of(location, cursors, projects)).files]

    def _import(
        self,
        paths: list[Path],
        project: Project | None = None,
        progress: Callable[[int, int], None] | None = None,
        *,
        deadline: float | None = None,
        discovered: bool = False,
    ) -> "Tally":
        from continuity.sources.cursors import Cursors
        from continuity.sources.importer import Destination, Importer
        from continuity.sources.projects import Projects

        store = self._store
        store.handle([])  # a store that is closed or cannot be written says so before any file is read
        lifecycle = Lifecycle(store.settings.idle_minutes, store.settings.daily_hour, store.zone)

        def erase(bodies: Mapping[str, object]) -> None:
            self._erase(Erasure(store.log, ErasureTarget(bodies=bodies)))

        destination = Destination(store.home, store.log, lifecycle, store.handle, erase, store.views.own_files.holds)
        projects = Projects(project, store.settings.excluded_projects)
        with closing(Cursors(store.home, store.log)) as cursors:
            return Importer(destination, cursors, projects, progress, deadline).run(paths, discovered=discovered)


def _path(name: object) -> Path:
    text = os.fspath(name) if isinstance(name, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise ContinuityError(f"paths: {name!r:.60} is not a path")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's raises for an unknown user
