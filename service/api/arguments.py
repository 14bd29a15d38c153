"""Checks on the arguments of queries. Commands check their own."""

from continuity.events.errors import ContinuityError

_LARGEST = 2**53


def count_of(name: str, value: int | None, least: int = 1) -> int | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, int) or value < least):
        raise ContinuityError(f"{name}: expected a whole number of {least} or more, got {value!r:.40}")
    return None if value is None else min(value, _LARGEST)
