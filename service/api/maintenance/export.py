"""Writes the log, or one project's part of it, as JSON lines."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from continuity.api.request import require_project
from continuity.api.store import Store
from continuity.commands.maintenance.verify import Chain
from continuity.events.atomic_file import atomic_file
from continuity.events.envelope import Record, facts_of
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.log import Selection
from continuity.events.types import ContentErased, Model
from continuity.projections.disk.atomic import starts_with
from continuity.projections.engine.table_runner import Progress


class Export(Model):
    path: str
    events: int
    project: str | None


def export(store: Store, destination: str | os.PathLike[str], project: str | None, progress: Progress | None) -> Export:
    project = project and require_project(store, project)
    path = Path(destination).expanduser().absolute()
    try:
        _require_free(store, path)
        with atomic_file(path, durable=True) as file:
            events = export_to(store, file, project, progress)
    except OSError as error:
        raise ContinuityError(f"cannot write {path} ({error.strerror}); choose another place") from None
    return Export(path=str(path), events=events, project=project)


def export_to(store: Store, stream: IO[bytes], project: str | None, progress: Progress | None) -> int:
    from continuity.sources.export.format import Header, export_lines

    log = store.log
    keys = None if project is None else store.ask(lambda scope: scope.projects, project=require_project(store, project))
    header = Header(log=log.id, salt=log.salt, project=keys[0] if keys else None)
    records = _checked_records(store, progress)
    lines = 0
    for line in export_lines(header, _of_project(records, keys) if keys else records):
        stream.write(line)
        lines += 1
    return lines - 2  # the first and the last are no events


def _checked_records(store: Store, progress: Progress | None) -> Iterator[Record]:
    log = store.log
    chain, total = Chain(log), log.tip().position
    for page in chain.pages():
        yield from page
        if progress:
            progress(min(chain.tip.position, total), total)
    if log.read(Selection(types=[ContentErased.type], after=total), 1):
        raise StoreError("something was forgotten during the export, which may hold it; export again")


def _require_free(store: Store, path: Path) -> None:
    from continuity.sources.export.format import SIGNATURE

    if path.resolve().is_relative_to(store.whole.home.resolve()):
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
