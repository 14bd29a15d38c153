"""Reads a Markdown handoff: its sections, title, number, subject and date.

A handoff's bounds are recorded when it is saved, so the splitter that is used here may change.
"""

import re
from dataclasses import dataclass, field
from datetime import date, datetime

from continuity.analysis.handoffs.date_lines import Label, date_line
from continuity.analysis.handoffs.dates import first_date
from continuity.analysis.handoffs.first_splitter import Bounds
from continuity.analysis.handoffs.languages import in_english
from continuity.analysis.handoffs.sections import Section, sections_at
from continuity.analysis.handoffs.splitter import split, without_comments
from continuity.analysis.text.date_parts import MONTH_NAME
from continuity.analysis.text.patterns import lazy_pattern

TEMPLATE = """\
# HANDOFF S{number} — {subject}
## Written: {YYYY-MM-DD}

## CONTEXT
{What this session set out to do, in a sentence or two.}

## WORK
{What changed. Name the files, functions and commands, since those are what a later search will use.}

## DECISIONS
{Each choice that was made, with its reason.}

## STATE
{Where things stand: the branch, what passes, what fails, what is still running.}

## THREADS
{What is open or blocked, the most urgent first.}

## FILES
{The paths that were created or changed.}
"""

_DATE_FIELDS = ("written", "date", "日期", "updated", "created", "时间")
# A number can be a handoff's id, so the start of a date or a time must never pass for one.
_REST_OF_A_DATE = rf"[-./_]\d\d?(?!\d)|[:：]\d\d| ?[年月]|\.?[ _-](?:of )?(?:[ap]m|{MONTH_NAME})(?![a-z])"
_NUMBER = lazy_pattern(
    rf"(?<![a-z0-9])(?:s|(?:session|hand-?off)[ _#-]{{0,2}}(?!\d{{1,6}}(?:{_REST_OF_A_DATE})))"
    r"(\d{1,6})(?![a-z0-9]|\.\d)",
    re.IGNORECASE,
)
_NUMBERED_WORD = r"(?:session )?hand-?off(?: s?#?\d{1,6})?"
_ENTITY_TITLES = (
    lazy_pattern(rf"{_NUMBERED_WORD} ?(?:[—–:：]| -) ?(.+)", re.IGNORECASE),
    lazy_pattern(rf"(.+?) ?(?:[—–]| -) ?{_NUMBERED_WORD}$", re.IGNORECASE),
    lazy_pattern(r"[^:]+: (.+)"),
)
_LONGEST_ENTITY_WORDS = 4
_LONGEST_TITLE = 300


@dataclass(frozen=True)
class ParsedHandoff:
    title: str
    number: int | None
    entity: str | None
    written: datetime | date | None
    sections: tuple[Section, ...]
    bounds: Bounds = field(compare=False)  # of the sections, once every line ends in a line feed


def parse_handoff(markdown: str, file_name: str | None = None) -> ParsedHandoff:
    """Read a handoff. Text before the first section is a CONTEXT section with an empty heading."""
    stem = re.sub(r"\.\w{1,8}$", "", re.split(r"[/\\]", file_name or "")[-1])
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    title, stated, bounds = split(markdown)
    fields = {name: value[:_LONGEST_TITLE].strip(" \t\"'`*") for name, value in stated.items()}
    title = title or fields.get("title", "")
    short_title = title[:_LONGEST_TITLE]
    return ParsedHandoff(
        title=title or stem,
        number=_number(fields.get("session", ""), stem, short_title),
        entity=_entity(fields.get("entity", ""), short_title),
        written=_written(markdown, fields, short_title, stem),
        sections=sections_at(markdown, bounds),
        bounds=bounds,
    )


def _written(markdown: str, fields: dict[str, str], title: str, stem: str) -> datetime | date | None:
    def first(*texts: str) -> datetime | date | None:
        return first_date(*map(in_english, texts))

    line = date_line(without_comments(markdown))
    if line and line.label <= Label.NONE:
        return line.stated
    # These fields may hold other words before the date, and stand anywhere before the first section.
    in_field = first(*(fields.get(name, "") for name in _DATE_FIELDS))
    if line and line.label == Label.CREATED:
        return in_field or line.stated
    return in_field or first(title) or (line.stated if line else first(stem))


def _number(stated: str, stem: str, title: str) -> int | None:
    numbered_title = title if re.search(r"hand-?off|session|^s\d", title, re.IGNORECASE) else ""
    # Past a dash the title names its subject, where "S3" is more likely a bucket than a session.
    for source in (_numbered_part(numbered_title), f"session {stated}", _numbered_part(stem)):
        if match := _NUMBER.search(source):
            return int(match[1])
    return None


def _numbered_part(name: str) -> str:
    match = re.search(
        r"^s\d+(?:$|[ _-]+(?:[—–:]|session|hand-?off))|(?:hand-?off|session)[ _#-]{0,2}s?\d.*", name, re.I
    )
    return match[0] if match else ""


def _entity(stated: str, title: str) -> str | None:
    """A title's subject is an entity when it is a name, and not a sentence of news."""
    if stated:
        return stated.partition(" (")[0]
    for pattern in _ENTITY_TITLES:
        if match := pattern.match(title):
            subject = match[1].strip()
            is_name = len(subject.split()) <= _LONGEST_ENTITY_WORDS and not first_date(subject)
            return subject if subject and is_name else None
    return None
