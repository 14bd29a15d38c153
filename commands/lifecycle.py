"""What the clock does to a family: effective times, and the idle and daily splits."""

from datetime import datetime, time, timedelta, tzinfo
from functools import lru_cache

from continuity.events.times import DAY, HOUR, MINUTE, to_datetime, to_milliseconds
from continuity.events.types import SplitReason

# Every zone's offset is a multiple of this, so all times within one such step share their next rollover.
_STEP = 15 * MINUTE
# A stored time up to this far ahead is followed, since machines that share a log differ. Beyond it, a clock was wrong.
CLOCK_SLACK = 4 * HOUR


def credible(time: int | None, now: int) -> int | None:
    """None for a stored time that is too far ahead to hold later work back."""
    return None if time is None or time > now + CLOCK_SLACK else time


class Lifecycle:
    def __init__(self, idle_minutes: float, daily_hour: int, zone: tzinfo) -> None:
        self.zone = zone
        self._idle = round(idle_minutes * MINUTE)
        self._daily_hour = daily_hour
        self._rollover_after_step = lru_cache(maxsize=256)(self._find_rollover)

    def split_due(self, last_at: int, at: int) -> SplitReason | None:
        """The split that fell due first between the last activity and this one, if any did."""
        due: list[tuple[int, SplitReason]] = []
        if self._idle and at > last_at + self._idle:
            due.append((last_at + self._idle, "idle"))
        if self._daily_hour >= 0 and (rollover := self._rollover_after_step(last_at // _STEP)) <= at:
            due.append((rollover, "daily"))
        return min(due)[1] if due else None

    def effective_time(self, stated: int | None, previous: int | None, now: int, family_at: int | None = None) -> int:
        """A turn's own time, held between that of the session's previous turn and now."""
        previous, family_at = credible(previous, now), credible(family_at, now)
        if stated is None:
            return max(now, previous or 0)
        # A date far in the future says nothing of when the turn came, so it must not split off old history.
        if stated > now + DAY and (last_at := previous or family_at) and self.split_due(last_at, now):
            return last_at
        return max(min(stated, now), previous or 0)

    def _find_rollover(self, step: int) -> int:
        from dateutil.tz import resolve_imaginary

        after = step * _STEP
        today = to_datetime(after, self.zone).date()
        local_times = (
            datetime.combine(today + timedelta(days), time(self._daily_hour), self.zone) for days in (0, 1, 2)
        )
        return next(at for local in local_times if (at := to_milliseconds(resolve_imaginary(local))) > after)
