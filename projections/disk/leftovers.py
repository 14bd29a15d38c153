"""The files in the home that hold text and are no projection: the last restore, and a check's second copy."""

import os
import shutil
from pathlib import Path

from continuity.events.atomic_file import unfinished_name
from continuity.events.backends.sqlite_file import ForeignFileError
from continuity.events.errors import StoreError
from continuity.projections.disk.atomic import remove_file, starts_with, write_atomically

OUTPUT_FILE = "warm_restore_output.md"
SCRATCH_PREFIX = ".continuity-check-"

_BARE_OUTPUT_BYTES = 200
_IN_SCRATCH = {"views.db", "views.db-wal", "views.db-shm", "handoffs", "state", "lattices", "overlays"}


def keep_restore_output(home: Path, text: str) -> None:
    path = home / OUTPUT_FILE
    if not _is_own_output(path) and os.path.lexists(path):
        raise ForeignFileError(path)
    write_atomically(path, f"{text}\n".encode())


def remove_restore_output(home: Path) -> None:
    if _is_own_output(home / OUTPUT_FILE):
        remove_file(home / OUTPUT_FILE)
    for path in home.glob(".*.partial"):
        if unfinished_name(path.name) == OUTPUT_FILE:
            remove_file(path)


def remove_scratch_folders(home: Path) -> None:
    """A check that is killed leaves its own. Those of 0.1.0 have a name that anyone might use."""
    older = [path.parent for path in home.glob("check-????????/views.db")]
    older = [folder for folder in older if {each.name for each in folder.glob("*")} <= _IN_SCRATCH]
    for folder in (*home.glob(f"{SCRATCH_PREFIX}*"), *older):
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            raise StoreError(f"cannot delete {folder}; close what uses it, or delete it")


def _is_own_output(path: Path) -> bool:
    """A budget too small for the wrapper leaves a few bare words, in a file that is closed to others."""
    try:
        status = path.lstat()
    except OSError:
        return False
    is_bare = status.st_mode == 0o100600 and status.st_size <= _BARE_OUTPUT_BYTES
    return is_bare or starts_with(path, rb"<continuity-record[ >]")
