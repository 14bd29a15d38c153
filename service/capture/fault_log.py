"""Where a hook and its worker tell of a fault, since neither may trouble the host. No turn's text goes here."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH103, PTH105, PTH107, PTH118, PTH119, PTH120, PTH123, PTH202, PTH204
import os
import re
import sys
import time
from contextlib import suppress

from continuity.events.atomic_file import open_privately
from continuity.events.errors import ContinuityError

_MAX_LOG_BYTES = 256 * 1024
_OWN_START = rb"$|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4} [^\n]*: "


class Faults:
    def __init__(self, home: str | os.PathLike[str]) -> None:
        self.log_path = os.path.join(home, "hooks.log")
        self._marker = os.path.join(home, "spool", ".continuity-failing")

    def log(self, step: str, error: BaseException) -> None:
        line = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {step}: {describe(error)}\n"
        try:
            os.makedirs(os.path.dirname(self.log_path), mode=0o700, exist_ok=True)
            if not _is_free_or_own(self.log_path):
                raise FileExistsError
            with open(self.log_path, "ab", opener=open_privately) as file:
                file.write(line.encode(errors="replace"))
            if os.path.getsize(self.log_path) > _MAX_LOG_BYTES and _is_free_or_own(f"{self.log_path}.1"):
                os.replace(self.log_path, f"{self.log_path}.1")
        except OSError:
            sys.stderr.write(f"continuity: {line}")

    def latest(self, seconds: float) -> str | None:
        """The last line of the log, if it is no older than that."""
        with suppress(OSError, IndexError), open(self.log_path, "rb") as file:
            if time.time() - os.path.getmtime(self.log_path) < seconds:
                return file.readlines()[-1].decode(errors="replace").strip()
        return None

    def writes_fail(self, step: str, error: BaseException) -> None:
        self.log(step, error)
        with suppress(OSError), open(self._marker, "wb", opener=open_privately) as file:
            file.write(describe(error).encode(errors="replace"))

    def writes_work(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._marker)

    def why_writes_fail(self) -> str | None:
        try:
            with open(self._marker, "rb") as file:
                return file.read().decode(errors="replace") or "the disk may be full"
        except OSError:
            return None


def _is_free_or_own(log_path: str) -> bool:
    try:
        with open(log_path, "rb") as file:
            return bool(re.match(_OWN_START, file.read(256)))
    except FileNotFoundError:
        return True


def describe(error: BaseException) -> str:
    """An unforeseen error may quote what it choked on, so only its kind and its place are told."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror} at {error.filename}"
    if isinstance(error, ContinuityError | OSError):
        return " ".join(str(error).split())
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f" at {os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}" if frame else ""
    return f"unexpected {type(error).__name__}{place}"
