"""Inside Continuity a time is a count of milliseconds since the Unix epoch."""

import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo

from continuity.events.errors import ContinuityError

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = 253_370_764_800_000  # the start of the year 9999, so that every zone can still spell it

Timestamp = datetime | str | int | float


def now() -> int:
    return round(time.time() * 1000)


def to_datetime(milliseconds: int, zone: tzinfo = UTC) -> datetime:
    return (_EPOCH + timedelta(milliseconds=milliseconds)).astimezone(zone)


def to_milliseconds(value: object, zone: tzinfo | None = None) -> int:
    """Read a datetime, ISO 8601 text or epoch milliseconds. A time with no offset is in `zone`, else local."""
    try:
        milliseconds = _read(value, zone)
    except (ValueError, OverflowError, OSError):
        milliseconds = -1
    if not 0 <= milliseconds < _LATEST:
        raise ContinuityError(
            f"{value!r:.60} is not a time from 1970 on; use ISO 8601, such as 2026-05-19T09:12, or epoch milliseconds"
        )
    return milliseconds


def read_time(value: object, zone: tzinfo, present: int | None = None, *, end: bool = False) -> int:
    """Read a caller's time, which unlike a file's may be relative to the present: `7d`, `yesterday`, `last week`.

    `end` is for an upper bound, which takes in all of a day or a week that is named in words.
    """
    try:
        return to_milliseconds(value, zone)
    except ContinuityError as error:
        from continuity.events.relative_times import relative_time

        if isinstance(value, str):
            with suppress(ValueError, OverflowError, OSError, ContinuityError):
                moment = relative_time(value, to_datetime(now() if present is None else present, zone), end=end)
                return to_milliseconds(moment)
        raise ContinuityError(f"{error}, or a form such as 36h, 7d, yesterday, monday or 'last week'") from None


def _read(value: object, zone: tzinfo | None) -> int:
    if isinstance(value, str):
        text = value.strip().upper()
        # Eight digits are ISO 8601's compact date.
        value = int(text) if text.isdecimal() and len(text) > 8 else datetime.fromisoformat(text)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value)
    if not isinstance(value, date):
        raise ValueError(value)
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone) if zone else moment.astimezone()
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def time_zone(name: str | None = None) -> tzinfo:
    """The zone of that IANA name, else the machine's own, with its daylight saving."""
    if name is None:
        from dateutil.tz import tzlocal

        return tzlocal()
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ContinuityError(f"unknown time zone {name!r}; use an IANA name, such as Europe/Berlin") from None
