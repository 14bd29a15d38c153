"""Reads the date that a handoff says it was written on. It never looks at the clock."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone

from continuity.analysis.text.date_parts import DAY, MONTH_STEM, month_number

_YEAR = r"(?P<year>(?:19[7-9]|2[01]\d)\d)"
_MONTH_NAME = rf"(?P<month>{MONTH_STEM})[a-z]{{0,6}}\.?"  # also "Januar" and "marzo"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_SPELLINGS = (
    rf"{_YEAR} ?[-/._年] ?(?P<month>\d\d?) ?[-/._月] ?(?P<day>\d\d?)日?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{DAY}\.?[ -](?:of )?{_MONTH_NAME},?[ -]{_YEAR}",
    rf"\b{_MONTH_NAME} {DAY},? {_YEAR}",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    # With slashes the order is known only where one number cannot be a month, or both are the same.
    rf"(?P<day>1[3-9]|[23]\d)[/-](?P<month>\d\d?)[/-]{_YEAR}",
    rf"(?P<month>\d\d?)[/-](?P<day>1[3-9]|[23]\d|(?P=month))[/-]{_YEAR}",
)
_TIME = (
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)? ?(?P<half>[ap]m\b)? ?"
    r"(?P<utc>z\b|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>[0-5]\d))?(?![\d:]))?"
)


def first_date(*texts: str) -> datetime | date | None:
    """Return the date in the first text that has one. A time has a zone only where the text gives one."""
    for text in filter(None, texts):
        for spelling in _SPELLINGS:
            match = re.search(rf"(?<!\d){spelling}(?!\d)(?:{_TIME})?", text.lower(), re.ASCII)
            if match and (found := _moment(match)):
                return found
    return None


def is_only_a_date(text: str) -> bool:
    spelled = (re.fullmatch(rf"{_WEEKDAY}{spelling}(?:{_TIME})?", text.strip().lower()) for spelling in _SPELLINGS)
    return any(match and _moment(match) for match in spelled)


def _moment(match: re.Match[str]) -> datetime | date | None:
    try:
        day = date(int(match["year"]), month_number(match["month"]), int(match["day"]))
    except ValueError:
        return None
    try:
        return datetime.combine(day, _time(match)) if match["hour"] else day
    except ValueError:
        return day


def _time(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    zone = UTC if match["utc"] else None
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        zone = timezone(offset if match["sign"] == "+" else -offset)
    return time(hour, int(match["minute"]), int(match["second"] or 0), tzinfo=zone)
