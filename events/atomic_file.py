"""Writes a file that is either whole or absent."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH105, PTH107, PTH118
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def atomic_file(path: str | os.PathLike[str], *, durable: bool) -> Iterator[io.BufferedWriter]:
    """Yield a new file, closed to other users, that takes the place of `path` if the block ends without an error.

    With `durable`, its content and its name are both on the disk by then, and so outlast a power cut.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name[:200]}.{os.urandom(4).hex()}.partial")
    try:
        with open(partial, "xb", opener=open_privately) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except BaseException:
        with suppress(OSError):
            os.remove(partial)
        raise
    if durable and os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder or os.curdir, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def unfinished_name(name: str) -> str | None:
    """The file that this one was to become, if it is what a killed `atomic_file` leaves."""
    match = re.fullmatch(r"\.(.+)\.[0-9a-f]{8}\.partial", name)
    return match[1] if match else None


def open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
