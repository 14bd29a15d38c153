"""Finds the line under a handoff's title that states its date, and tells it from one that mentions a date."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from enum import IntEnum
from typing import NamedTuple
from unicodedata import normalize

from continuity.analysis.handoffs.dates import first_date, is_only_a_date
from continuity.analysis.handoffs.first_splitter import Span
from continuity.analysis.handoffs.headings import section_name
from continuity.analysis.handoffs.languages import CREATED, OTHER_DAY, WRITTEN, in_english
from continuity.analysis.text.patterns import lazy_pattern

_MOST_LINES = 40
_LONGEST_LINE = 300
_LONGEST_LABEL_WORDS = 5
_FIELD = lazy_pattern(r"([^\W\d][^:]{0,39}?) ?(?:(?<!\d):|:(?!\d\d)) ?(.+)")
_KNOWN_LABEL = lazy_pattern(rf"({WRITTEN.pattern})(?: [-–—])? ?((?:\d|[^\W\d]+,? \d|[^\W\d]+, ).*)")  # needs no colon
_REMARK = lazy_pattern(r" ?\([^()]*\)")
# A place or a weekday before the date, and a zone's name or a full stop after it.
_AROUND_A_DATE = lazy_pattern(r"^[^\d, ]{0,20} ?, ?|(?<=:\d\d) (?![ap]m|utc|gmt)[a-z]{2,4}$|[ .]+$")


class Label(IntEnum):
    """The likeliest to give the handoff's own date comes first."""

    WRITTEN = 1
    NONE = 2
    CREATED = 3
    UNKNOWN = 4


class DateLine(NamedTuple):
    label: Label
    stated: datetime | date
    span: Span
    says_more: bool  # than the handoff's date


def date_line(markdown: str) -> DateLine | None:
    return min(_date_lines(markdown), key=lambda line: line.label, default=None)


def _date_lines(markdown: str) -> Iterator[DateLine]:
    """Those before the first section. After a line of prose, only a label that is known counts."""
    has_title = after_prose = False
    for number, (span, text) in zip(range(_MOST_LINES), _lines(markdown), strict=False):
        cells, is_heading = _cells(text), text.startswith("#")
        is_field = any(map(_FIELD.match, cells))
        found = [line for cell in cells if (line := _read(cell, span))]
        if text.startswith(("```", "~~~")) or (not found and _begins_section(text, is_field, has_title)):
            return
        for line in found:
            if line.label == Label.NONE and is_heading:  # the title, or an entry of a journal
                continue
            if line.label in (Label.WRITTEN, Label.CREATED) or not after_prose:
                yield line._replace(says_more=line.says_more or len(cells) > 1 or text.startswith("# "))
        is_prose = not (found or is_field or text.startswith("|")) and (number > 0 or text.endswith(":"))
        after_prose = not is_heading and (after_prose or is_prose)
        has_title |= is_heading


def _lines(markdown: str) -> Iterator[tuple[Span, str]]:
    """Those with words, but for a fence around the whole handoff."""
    for line in re.finditer(r".+", markdown):
        text = normalize("NFKC", line[0].strip()[:_LONGEST_LINE]).lstrip("\ufeff")
        if re.search(r"[^\W_]|^```|^~~~", text) and not re.fullmatch(r"`{3,}(?:markdown|md)", text):
            yield line.span(), text


def _begins_section(text: str, is_field: bool, has_title: bool) -> bool:
    if text.startswith("#"):
        return (has_title and not is_field) or (text.startswith("##") and section_name(text) is not None)
    return not is_field and re.fullmatch(r"\*\*.*|.*:", text) is not None and section_name(text) is not None


def _cells(text: str) -> list[str]:
    """The parts of a line such as `Date: ... | Author: ...`, in lower case and without markup."""
    plain = re.sub(r"</?[a-z]+>|[*`\"']", "", text.lower()).replace("_", " ").replace("】", ":")
    cells = [cell for part in re.split(r"[|·•]", plain) if (cell := re.sub(r"^\W+", "", part).strip())]
    if text.startswith("|"):  # a table's row has its label in the first cell
        return [f"{cells[0].rstrip(':')}: {cells[1]}"] if len(cells) == 2 else []
    return cells


def _read(cell: str, span: Span) -> DateLine | None:
    field = _FIELD.match(cell)
    words, value = match.groups() if (match := field or _KNOWN_LABEL.match(cell)) else ("", cell)
    value = in_english(value)
    bare = _AROUND_A_DATE.sub("", _REMARK.sub("", value))
    if (stated := first_date(bare)) is None:
        return None
    is_alone, says_more = is_only_a_date(bare), not is_only_a_date(value.strip(" .,"))
    if WRITTEN.fullmatch(words) and (is_alone or (field and re.match(r"\d", bare))):
        return DateLine(Label.WRITTEN, stated, span, says_more)
    if not is_alone or OTHER_DAY.search(words or value) or len(words.split()) > _LONGEST_LABEL_WORDS:
        return None
    if not words:
        return DateLine(Label.NONE, stated, span, says_more)
    return DateLine(Label.CREATED if CREATED.search(words) else Label.UNKNOWN, stated, span, says_more=True)
