"""Copies a log of any kind into a SQLite file, checking each event, so that damage never passes for a backup."""

import os
from contextlib import closing, suppress
from pathlib import Path

from continuity.api.store import Store
from continuity.commands.maintenance.verify import Chain
from continuity.commands.state import HEADS_VERSION
from continuity.events.atomic_file import atomic_file
from continuity.events.backends.sqlite_file import side_files
from continuity.events.backends.sqlite_log import SqliteLog
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.log import Log, Selection, Tip
from continuity.events.types import ContentErased, Model
from continuity.projections.engine.table_runner import Progress

_ATTEMPTS = 3


class Backup(Model):
    path: str
    events: int
    head: str


def back_up(store: Store, destination: str | os.PathLike[str], progress: Progress | None) -> Backup:
    path = Path(destination).expanduser().absolute()
    if path.resolve().is_relative_to(store.whole.home.resolve()):
        raise ContinuityError(f"{path} is inside the home; choose a place that would outlive it")
    tip = copy_log(store.log, path if path.suffix.lower() == ".db" else path / "log.db", progress)
    return Backup(path=str(path), events=tip.position, head=tip.hash)


class _ErasedMeanwhileError(Exception):
    """An erasure during the copy took bodies that the copy has no event to account for."""


def copy_log(log: Log, path: Path, progress: Progress | None) -> Tip:
    """The copy is built beside its place, and takes its name only when it is whole."""
    if path.exists():
        raise ContinuityError(f"{path} exists, and a backup overwrites nothing; choose a new name")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for _ in range(_ATTEMPTS):
            with suppress(_ErasedMeanwhileError), atomic_file(path, durable=True) as file:
                try:
                    tip = _copy(log, Path(file.name), progress)
                finally:
                    for each in side_files(Path(file.name)):  # SQLite leaves them when the disk is full
                        each.unlink(missing_ok=True)
                if log.read(Selection(types=[ContentErased.type], after=tip.position), 1):
                    raise _ErasedMeanwhileError
                return tip
    except OSError as error:
        raise StoreError(f"cannot write {path} ({error.strerror}); choose another place") from None
    raise StoreError("the log was erased from during each attempt to copy it; try again later")


def _copy(log: Log, path: Path, progress: Progress | None) -> Tip:
    chain, total = Chain(log), log.tip().position
    with closing(SqliteLog(path)) as copy:
        copy.take_identity_of(log)
        for page in chain.pages():
            with copy.transaction():
                copy.append(page, {})
            if progress:
                progress(min(chain.tip.position, total), total)
        with copy.transaction():
            copy.replace_heads(chain.heads, HEADS_VERSION)
        copy.file.purge()  # closing would move the write-ahead log into the file too, but hides a failure
    return chain.tip
