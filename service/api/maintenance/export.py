"""Writing the history out."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from continuity.api.store import Methods
from continuity.commands.maintenance.verify import Chain
from continuity.events.envelope import Record, facts_of
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.log import Selection
from continuity.events.types import ContentErased, Model
from continuity.projections.disk.atomic import starts_with
from continuity.projections.engine.table_runner import Progress
from continuity.queries.scope import AsOf


class Export(Model):
    path: str
    events: int
    project: str | None


class Exporting(Methods):
    def export(
        self, destination: str | os.PathLike[str], *, project: str | None = None, progress: Progress | None = None
    ) -> Export:
        """Write the log, or one project's part of it, as JSON lines that `import_paths` reads on either back end."""
        path = Path(destination).expanduser().absolute()
        try:
            self._require_free(path)
            # The file is its owner's alone, and takes its name only when it is whole.
            with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
                partial = Path(scratch) / path.name
                partial.touch(0o600)
                with partial.open("wb") as file:
                    events = self._export_to(file, project, progress)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
        except OSError as error:
            raise ContinuityError(f"cannot write {path} ({error.strerror}); choose another place") from None
        return Export(path=str(path), events=events, project=project)

    def _export_to(self, stream: IO[bytes], project: str | None, progress: Progress | None) -> int:
        from continuity.sources.export.format import Header, export_lines

        log = self._store.log
        keys = None if project is None else self._keys_of(project)
        header = Header(log=log.id, salt=log.salt, project=keys[0] if keys else None)
        records = self._checked_records(progress)
        lines = 0
        for line in export_lines(header, _of_project(records, keys) if keys else records):
            stream.write(line)
            lines += 1
        return lines - 2  # the first and the last are no events

    def _export_sigma(self, folder: Path, *, project: str | None = None, as_of: AsOf = None) -> int:
        from continuity.api.maintenance.sigma_folder import write_sigma_folder

        return self._store.ask(lambda scope: write_sigma_folder(scope, folder), as_of, project)

    def _keys_of(self, project: str) -> tuple[str, ...]:
        keys = self._store.ask(lambda scope: scope.project in scope.names.projects and scope.projects, project=project)
        if not keys:
            raise ContinuityError(f"there is no project {project!r}; `continuity status --project '*'` lists them")
        return keys

    def _checked_records(self, progress: Progress | None) -> Iterator[Record]:
        log = self._store.log
        chain, total = Chain(log), log.tip().position
        for page in chain.pages():
            yield from page
            if progress:
                progress(min(chain.tip.position, total), total)
        if log.read(Selection(types=[ContentErased.type], after=total), 1):
            raise StoreError("something was forgotten during the export, which may hold it; export again")

    def _require_free(self, path: Path) -> None:
        from continuity.sources.export.format import SIGNATURE

        if path.resolve().is_relative_to(self._store.home.resolve()):
            raise ContinuityError(f"{path} is inside the home, where `forget` would miss it; choose another place")
        if path.exists() and not (path.is_file() and starts_with(path, rb'\Z|\{\s*"%s"' % SIGNATURE.encode())):
            raise ContinuityError(f"{path} exists and is not an earlier export; choose a new file name")


def _of_project(records: Iterator[Record], keys: tuple[str, ...]) -> Iterator[Record]:
    """An erasure belongs to no project, so it goes with each whose events it names."""
    ids = set()
    for record in records:
        envelope = record.envelope
        if envelope.project in keys:
            ids.add(envelope.id)
            yield record
        elif envelope.type == ContentErased.type and not ids.isdisjoint(facts_of(envelope)["bodies"]):
            yield record
