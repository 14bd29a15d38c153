"""Files that are either whole or absent, under names that are safe on every system."""

import re
from hashlib import sha256
from pathlib import Path

from continuity.events.atomic_file import atomic_file
from continuity.events.errors import StoreError


def write_atomically(path: Path, content: bytes) -> None:
    """For a file in the home, whose folders are made as needed. It is not synced."""
    try:
        _make_private_folder(path.parent)
        with atomic_file(path, durable=False) as file:
            file.write(content)
    except OSError as error:
        raise StoreError(
            f"cannot write {path} ({error.strerror}); check the home's free space and permissions"
        ) from None


def remove_file(path: Path) -> None:
    """It may hold erased text, so a failure is never passed over. A folder in its place is somebody else's."""
    try:
        path.unlink()
    except OSError as error:
        if path.is_file():
            raise StoreError(f"cannot delete {path} ({error.strerror}); close what uses it, or delete it") from None


def starts_with(path: Path, pattern: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(8192)))
    except OSError:
        return False


def safe_name(key: str) -> str:
    """A readable file name for any key. The digest keeps apart keys that read alike, and rules out `CON` and `..`."""
    last_part = re.split(r"[/\\]", key.rstrip("/\\"))[-1]
    readable = re.sub(r"[^a-z0-9]+", "-", last_part.lower()).strip("-")[:40]
    return f"{readable or 'unnamed'}-{sha256(key.encode()).hexdigest()[:8]}"


def _make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
