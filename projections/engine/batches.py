"""Reads the log in batches that are large enough to be quick, and small enough to hold in memory."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from continuity.events.envelope import Event, decode
from continuity.events.errors import StoreError
from continuity.events.log import Log, Selection

_EVENTS = 8_192
_BYTES = 12_000_000
_PAGE = 256


@contextmanager
def without_collecting() -> Iterator[None]:
    """A batch makes many objects and no cycles, and searching them for some takes a fifth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def next_batch(log: Log, after: int, through: int) -> list[Event]:
    events: list[Event] = []
    size = 0
    for record in log.scan(Selection(after=after, through=min(through, after + _EVENTS)), _PAGE):
        envelope, body = record
        if envelope.position != after + len(events) + 1:
            break
        events.append(decode(record))
        size += len(body.content) + len(body.vectors or b"") if body else 0
        if size > _BYTES:
            return events
    if (reached := after + len(events)) < min(through, after + _EVENTS):
        raise StoreError(f"the log has a gap after position {reached}; run `continuity verify` and restore a backup")
    return events
