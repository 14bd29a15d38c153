"""Files that are either whole or absent, under names that are safe on every system."""

import os
import re
import shutil
from hashlib import sha256
from pathlib import Path

from continuity.events.errors import StoreError

SCRATCH_PREFIX = "check-"  # of a temporary folder in the home


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        _make_private_folder(path.parent)
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "wb") as file:
            file.write(content)
        partial.replace(path)
    except OSError as error:
        if partial.exists():
            partial.unlink()
        raise StoreError(
            f"cannot write {path} ({error.strerror}); check the home's free space and permissions"
        ) from None


def remove(path: Path) -> None:
    """Delete a file or a folder. It may hold erased text, so a failure is never passed over."""
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        if path.exists():
            raise StoreError(f"cannot delete {path} ({error.strerror}); close what uses it, or delete it") from None


def safe_name(key: str) -> str:
    """A readable file name for any key. The digest keeps apart keys that read alike, and rules out `CON` and `..`."""
    last_part = re.split(r"[/\\]", key.rstrip("/\\"))[-1]
    readable = re.sub(r"[^a-z0-9]+", "-", last_part.lower()).strip("-")[:40]
    return f"{readable or 'unnamed'}-{sha256(key.encode()).hexdigest()[:8]}"


def _make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
