"""Keeps the pause that an embeddings endpoint has asked for."""

import math
import time
from email.utils import mktime_tz, parsedate_tz

from continuity.analysis.models.embedder import EmbedderError, GoOn, StoppedError

_LONGEST_WAIT = 60  # seconds; a longer pause ends the run
_LONGEST_PAUSE = 3_600  # so that one wild header does not silence a long-lived process for good
_GLANCE_SECONDS = 0.1


class RateLimitedError(EmbedderError):
    """The endpoint wants a pause."""


class RateLimit:
    def __init__(self) -> None:
        self._ends_at = 0.0
        self._answer = ""

    def note(self, answer: str, retry_after: str, attempt: int) -> None:
        """Where the endpoint names no pause, it doubles with each attempt."""
        asked = _seconds(retry_after)
        self._ends_at = time.monotonic() + min(2 ** (attempt - 1) if asked is None else asked, _LONGEST_PAUSE)
        self._answer = answer

    def wait(self, go_on: GoOn) -> None:
        while (left := self._left()) > 0:
            if left > _LONGEST_WAIT:
                raise self.error()
            if not go_on():
                raise StoppedError
            time.sleep(min(left, _GLANCE_SECONDS))

    def require_over(self) -> None:
        if self._left() > 0:
            raise self.error()

    def error(self) -> RateLimitedError:
        when = f"in {math.ceil(left):,} s" if (left := self._left()) > 0 else "later"
        return RateLimitedError(
            f"the embeddings endpoint limits its rate, and {self._answer}; try again {when}, or check your quota there"
        )

    def _left(self) -> float:
        return self._ends_at - time.monotonic()


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds or a date."""
    try:
        date = parsedate_tz(retry_after)
        seconds = mktime_tz(date) - time.time() if date else float(retry_after)
    except (ValueError, OverflowError):
        return None
    return seconds if seconds >= 0 else None
