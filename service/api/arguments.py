"""Checks on the arguments of queries. Commands check their own."""

from continuity.analysis.text.cleaning import clean
from continuity.events.errors import ContinuityError

MAX_QUERY = 200_000  # characters

_LARGEST = 2**53


def count_of(name: str, value: int | None, least: int = 1) -> int | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, int) or value < least):
        raise ContinuityError(f"{name}: expected a whole number of {least} or more, got {value!r:.40}")
    return None if value is None else min(value, _LARGEST)


def query_text(name: str, value: str) -> str:
    if not isinstance(value, str):
        raise ContinuityError(f"{name}: expected text, got {type(value).__name__}")
    if len(value) > MAX_QUERY:
        raise ContinuityError(f"{name}: {len(value):,} characters is over the limit of {MAX_QUERY:,}; shorten it")
    return clean(value)
