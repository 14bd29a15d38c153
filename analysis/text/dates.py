"""Finds the days that a text names: "last Tuesday", "in March", "on 3.1.2026"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from continuity.analysis.text.date_parts import DAY, MONTH_NAME, month_number
from continuity.analysis.text.patterns import lazy_pattern

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 3} | {
    word: count for count, word in enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight"], 1)
}
_DAYS_BACK = {"today": 0, "this morning": 0, "tonight": 0, "yesterday": 1, "last night": 1, "day before yesterday": 2}
_DAYS_BACK |= {"今天": 0, "昨天": 1, "前天": 2}
_UNITS_BACK = {
    "本周": ("week", 0),
    "上周": ("week", 1),
    "本月": ("month", 0),
    "上个月": ("month", 1),
    "去年": ("year", 1),
}
_YEARS_BACK = 10  # how far a date with no year is looked for

_MONTH = rf"(?P<month>{MONTH_NAME})\b\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = "(?P<unit>day|weekend|week|month|year)"
_LEAD_IN = r"(?:in|during|since|of|from|last|this|early|late|mid|around)[ -]"
_TIME_WORD = lazy_pattern(
    rf"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|20\d\d|{_WEEKDAYS.replace(' ', '|')}"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|spring|summer|autumn|fall|winter))\b"
)


@dataclass(frozen=True)
class Period:
    first: date
    last: date


def find_dates(text: str, today: date) -> tuple[list[Period], str]:
    """Return every period that the text may mean, and the text without the words that named them."""
    periods: list[Period] = []
    for pattern, read in _FORMS:
        for match in pattern.finditer(text):
            if found := list(read({name: part.lower() for name, part in match.groupdict("").items()}, today)):
                periods += found
                text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    return periods, text


def mentions_time(text: str) -> bool:
    """A quick test of whether the text says when something was or will be."""
    return bool(_TIME_WORD.search(text.lower()))


def _calendar(parts: dict[str, str], today: date) -> Iterator[Period]:
    """A day, a month or a year. With no year given, it is that day or month of any year so far."""
    month, day = parts.get("month"), parts.get("day")
    for year in [int(parts["year"])] if parts.get("year") else range(today.year, today.year - _YEARS_BACK, -1):
        try:
            first = date(year, month_number(month or "1"), int(day or 1))
        except ValueError:
            continue
        yield _whole("day" if day else "month" if month else "year", first)


def _either_order(parts: dict[str, str], today: date) -> Iterator[Period]:
    """3/1/2026 is in January or in March, depending on who wrote it."""
    yield from _calendar(parts, today)
    yield from _calendar(parts | {"day": parts["month"], "month": parts["day"]}, today)


def _named_day(parts: dict[str, str], today: date) -> Iterator[Period]:
    yield _whole("day", today - timedelta(_DAYS_BACK[parts["name"]]))


def _weekday(parts: dict[str, str], today: date) -> Iterator[Period]:
    days_back = (today.weekday() - _WEEKDAYS.split().index(parts["name"])) % 7
    yield _whole("day", today - timedelta(days_back or 7))


def _this_or_last(parts: dict[str, str], today: date) -> Iterator[Period]:
    unit, count = _UNITS_BACK.get(parts.get("name", "")) or (parts["unit"], int(parts["which"] != "this"))
    period = _whole(unit, _back(today, unit, count))
    yield Period(period.first, today) if parts.get("which") == "past" else period


def _ago(parts: dict[str, str], today: date) -> Iterator[Period]:
    yield _whole(parts["unit"], _back(today, parts["unit"], _count(parts["count"])))


def _recent(parts: dict[str, str], today: date) -> Iterator[Period]:
    yield Period(_back(today, parts["unit"], _count(parts["count"])), today)


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _back(day: date, unit: str, count: int) -> date:
    months = {"month": 1, "year": 12}.get(unit, 0)
    days = {"day": 1, "week": 7, "weekend": 7}.get(unit, 0)
    return day - relativedelta(months=months * count, days=days * count)


def _whole(unit: str, day: date) -> Period:
    monday = day - timedelta(day.weekday())
    match unit:
        case "week":
            return Period(monday, monday + timedelta(6))
        case "weekend":
            return Period(monday + timedelta(5), monday + timedelta(6))
        case "month":
            return Period(day.replace(day=1), day + relativedelta(day=31))
        case "year":
            return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    return Period(day, day)


_COUNT = r"(?P<count>\d{1,3}|" + "|".join(_COUNTS) + ")"
# Longer forms come first, since each takes its words out of the text.
_FORMS = [
    (lazy_pattern(rf"(?<![\w.]){pattern}(?![\w]|\.\d)", re.IGNORECASE | re.ASCII), read)
    for pattern, read in (
        (rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)", _calendar),
        (rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}", _calendar),
        (rf"(?P<month>\d\d?)/(?P<day>\d\d?)/{_YEAR}", _either_order),
        (rf"(?:{_YEAR} ?年 ?)?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?", _calendar),
        (rf"{DAY} ?(?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH} {DAY}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"{_LEAD_IN}{_MONTH}", _calendar),
        (rf"{_LEAD_IN}{_YEAR}", _calendar),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s", _recent),
        (rf"(?P<which>this|last|past) {_UNIT}", _this_or_last),
        (rf"(?P<name>{'|'.join(_UNITS_BACK)})", _this_or_last),
        (rf"(?P<name>{'|'.join(_DAYS_BACK)})", _named_day),
        (rf"(?:last|on|this) (?P<name>{_WEEKDAYS.replace(' ', '|')})", _weekday),
    )
]
