"""Whether the commands that are built meanwhile lose their secrets, and whether any did."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Scrubbing:
    is_on: bool = True
    changed: bool = False


# Commands are built in many places, and each is scrubbed unless a caller up the stack says otherwise.
_current: ContextVar[Scrubbing] = ContextVar("scrubbing")


def current_scrubbing() -> Scrubbing:
    return _current.get(None) or Scrubbing()


@contextmanager
def scrubbing(is_on: bool) -> Iterator[Scrubbing]:
    token = _current.set(noted := Scrubbing(is_on))
    try:
        yield noted
    finally:
        _current.reset(token)
