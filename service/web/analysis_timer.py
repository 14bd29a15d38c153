"""Keeps the model warm, and has pending turns analysed whoever recorded them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from continuity.api.continuity import Continuity
from continuity.events.errors import StoreError

_PAUSE_SECONDS = 1.5


@contextmanager
def upkeep(memory: Continuity) -> Iterator[None]:
    ending = threading.Event()
    thread = threading.Thread(target=_keep_up, args=(memory, ending), name="continuity-upkeep")
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()


def _keep_up(memory: Continuity, ending: threading.Event) -> None:
    """The background thread wakes at every fifth turn of this process. Waking it at each pause covers the rest."""
    memory._query_vector("warm")
    seen = woken_at = None
    while memory._background and not ending.wait(_PAUSE_SECONDS):
        with suppress(StoreError):  # requests and /health report a store that is away
            previous, seen = seen, memory._store.log.tip().position
            if seen == previous != woken_at:
                woken_at = seen
                memory._background.wake()
