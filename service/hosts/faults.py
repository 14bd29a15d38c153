"""Where a hook and its worker tell of a fault, since neither may trouble the host. No turn's text goes here."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH103, PTH105, PTH107, PTH118, PTH119, PTH120, PTH123, PTH202, PTH204
import os
import sys
import time
from contextlib import suppress

from continuity.events.errors import ContinuityError
from continuity.hosts.spool import open_privately

_MAX_LOG_BYTES = 256 * 1024


class Faults:
    def __init__(self, home: str | os.PathLike[str]) -> None:
        self.log_path = os.path.join(home, "hooks.log")
        self._marker = os.path.join(home, "spool", "failing")

    def log(self, step: str, error: BaseException) -> None:
        line = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {step}: {describe(error)}\n"
        try:
            os.makedirs(os.path.dirname(self.log_path), mode=0o700, exist_ok=True)
            with open(self.log_path, "ab", opener=open_privately) as file:
                file.write(line.encode(errors="replace"))
            if os.path.getsize(self.log_path) > _MAX_LOG_BYTES:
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
