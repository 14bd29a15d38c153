"""A second process that projects a large import while it is still being read."""

import gc
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_WORTH_A_PROCESS = 32_000_000  # bytes
_PAUSE_SECONDS = 0.2
_FLUSH_SECONDS = 2.0


@contextmanager
def followed(home: Path, progress: Callable[[int, int], None]) -> Iterator[Callable[[int, int], None]]:
    """Wrap an import's progress. The follower only saves time: whatever it leaves undone, closing the store does."""
    started: list[subprocess.Popen[bytes]] = []

    def advance(done: int, total: int) -> None:
        progress(done, total)
        if not started and total - done > _WORTH_A_PROCESS and (os.cpu_count() or 1) > 1:
            command = [sys.executable, "-P", "-m", __name__, str(home)]
            quiet = subprocess.DEVNULL
            started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet))

    try:
        yield advance
    finally:
        for process in started:
            process.communicate()


def _follow(home: str) -> None:
    """Until stdin closes, which it also does if the import is killed."""
    from continuity.api.store import Store

    gc.set_threshold(100_000)  # as in the command
    waiting = threading.Thread(target=sys.stdin.buffer.read, daemon=True)
    waiting.start()
    store = Store.open(home, {})
    flushed_at = time.monotonic()
    while waiting.is_alive():
        store.views.read(lambda view: None)
        if time.monotonic() - flushed_at > _FLUSH_SECONDS:
            store.files.flush(to=store.log.tip())
            flushed_at = time.monotonic()
        waiting.join(_PAUSE_SECONDS)
    store.close()


if __name__ == "__main__":
    _follow(sys.argv[1])
