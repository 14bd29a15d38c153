"""Reads the times that people type: `7d`, `3 days ago`, `yesterday`, `monday 14:00`, `last week`."""

import re
from datetime import UTC, datetime, timedelta

_UNITS = {
    spelling: unit
    for unit, short in (
        ("seconds", "s sec secs"),
        ("minutes", "m min mins"),
        ("hours", "h hr hrs"),
        ("days", "d"),
        ("weeks", "w wk wks"),
        ("months", "mo"),
        ("years", "y yr yrs"),
    )
    for spelling in (unit, unit[:-1], *short.split())
}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_LENGTH = re.compile(
    rf"(?:(?:last|past) )?(?:(?P<digits>[0-9]{{1,9}}) ?|(?P<word>an?|past|{'|'.join(_COUNTS)}) )"
    rf"(?P<unit>{'|'.join(_UNITS)})(?: ago)?"
)
_PERIOD = re.compile(r"(?P<which>this|last) (?P<unit>week|month|year)")
_DAY = re.compile(r"(?P<last>last )?(?P<name>[a-z]{3,})(?: (?:at )?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2}))?")


def relative_time(text: str, now: datetime, *, end: bool) -> datetime | None:
    """In the zone of `now`. A day, week, month or year gives its first millisecond, or with `end` its last."""
    if re.search(r"[0-9] ?M\b", text):  # months to some and minutes to others
        return None
    words = " ".join(text.lower().split()).replace("last hour", "1h")
    if words == "now":
        return now
    if length := _LENGTH.fullmatch(words):
        count = _COUNTS.index(length["word"]) + 1 if length["word"] in _COUNTS else int(length["digits"] or 1)
        return _moved(now, _UNITS[length["unit"]], -count)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if period := _PERIOD.fullmatch(words):
        unit = _UNITS[period["unit"]]
        start = _moved(_start_of(unit, today), unit, -1 if period["which"] == "last" else 0)
    elif (day := _DAY.fullmatch(words)) and (back := _days_back(day["name"], bool(day["last"]), today)) is not None:
        unit, start = "days", today - timedelta(back)
        if day["hour"]:
            return start.replace(hour=int(day["hour"]), minute=int(day["minute"]))
    else:
        return None
    return _moved(start, unit, 1).astimezone(UTC) - timedelta(milliseconds=1) if end else start


def _moved(moment: datetime, unit: str, count: int) -> datetime:
    """Days and longer units go by the calendar, so they keep the time of day when the clocks change."""
    if unit in ("seconds", "minutes", "hours"):
        return moment.astimezone(UTC) + timedelta(**{unit: count})
    if unit in ("days", "weeks"):
        return moment + timedelta(**{unit: count})
    from dateutil.relativedelta import relativedelta

    return moment + relativedelta(months=count * (12 if unit == "years" else 1))


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "weeks":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=day.month if unit == "months" else 1)


def _days_back(name: str, before_today: bool, today: datetime) -> int | None:
    for number, weekday in enumerate(_WEEKDAYS):
        if weekday.startswith(name):
            return (today.weekday() - number) % 7 or (7 if before_today else 0)
    return None if before_today else {"today": 0, "yesterday": 1}.get(name)
