"""Files that are either whole or absent, under names that are safe on every system."""

import os
import re
from hashlib import sha256
from pathlib import Path

from continuity.events.errors import StoreError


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


def remove_file(path: Path) -> None:
    """It may hold erased text, so a failure is never passed over. A folder in its place is somebody else's."""
    try:
        path.unlink()
    except OSError as error:
        if path.is_file():
            raise StoreError(f"cannot delete {path} ({error.strerror}); close what uses it, or delete it") from None


def unfinished_name(name: str) -> str | None:
    """The file that this one was to become, if it is what a killed `write_atomically` leaves."""
    match = re.fullmatch(r"\.(.+)\.[0-9a-f]{8}\.partial", name)
    return match[1] if match else None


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
