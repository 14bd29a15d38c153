"""Keeps the model warm, and has pending turns analysed whoever recorded them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from continuity.api.door_access import DoorAccess
from continuity.events.errors import StoreError

_PAUSE_SECONDS = 1.5


@contextmanager
def analysis_timer(access: DoorAccess) -> Iterator[None]:
    ending = threading.Event()
    thread = threading.Thread(target=_keep_up, args=(access, ending), name="continuity-analysis-timer")
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()


def _keep_up(access: DoorAccess, ending: threading.Event) -> None:
    """The background thread wakes at every fifth turn of this process. Waking it at each pause covers the rest."""
    access.load_model()
    seen = woken_at = None
    while not ending.wait(_PAUSE_SECONDS):
        with suppress(StoreError):  # requests and /health report a store that is away
            previous, seen = seen, access.log.tip().position
            if seen == previous != woken_at:
                woken_at = seen
                access.wake_background()
