"""Finds a handoff's title, stated fields and sections by the rules of 0.1.0.

These rules are frozen. Handoffs that were stored without their bounds are split by them at every replay, and events
name their sections by number. What they ask of `section_name` and `is_only_a_date` is frozen with them. Write a better
splitter beside this one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, dropwhile
from typing import NamedTuple

from continuity.analysis.handoffs.dates import is_only_a_date
from continuity.analysis.handoffs.headings import section_name
from continuity.analysis.text.patterns import lazy_pattern

Span = tuple[int, int]
Bounds = tuple[tuple[Span, ...], ...]  # for each section: its heading's characters, then those of its text

_FENCE = lazy_pattern(r"[ \t]*(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = lazy_pattern(r" {0,3}(#{1,6})(?:\s+|(?<=##)(?=[^\W\d]))(\S.*)")
_UNDERLINE = lazy_pattern(r"(={3,}|-{3,})[ \t]*$")
_RULE = lazy_pattern(r"[ \t]*(?:-{3,}|\*{3,}|_{3,})?[ \t]*+$")
_LABEL = lazy_pattern(r"(?:\*\*([^*]{1,40})\*\*:?|([^\W\d][\w ]{1,30})[:：])[ \t]*$")
_FIELD = lazy_pattern(
    r"[-*# \t]{0,8}(written|date|updated|created|session|bonfire|entity|title|日期|时间)\**[ \t]?[:：]\**[ \t]*+(.*)",
    re.IGNORECASE,
)
_STOCK_LINE = lazy_pattern(
    r"[-*_( \t]{0,8}(?:none|n/a|nothing|无|暂无"
    r"|no (?:open )?\w{1,12} (?:recorded|provided)|no (?:blockers|open threads))[.。*_) \t]{0,8}$",
    re.IGNORECASE,
)


class Split(NamedTuple):
    title: str
    fields: dict[str, str]  # from lines such as `Date: ...` before the first section
    bounds: Bounds


class _Row(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class _Heading:
    start: int
    end: int
    level: int
    text: str


def split(markdown: str) -> Split:
    """Lines must end in a line feed alone."""
    front, rows = _front_matter(_rows(markdown))
    headings = list(_headings([row.text for row in rows]))
    title = ""
    if headings and _is_title(headings):
        first = headings.pop(0)
        title = first.text
        rows[first.start : first.end] = [_Row(row.end, "") for row in rows[first.start : first.end]]
    headings = _section_headings(headings) or list(_labels([row.text for row in rows]))
    preamble = front + rows[: headings[0].start if headings else None]
    sections = _sections(preamble, headings, rows)
    return Split(title, _fields(preamble), tuple((heading, *text) for heading, text in sections if text))


def _rows(markdown: str) -> list[_Row]:
    text = markdown.lstrip("\ufeff").lstrip("\n")
    lines = text.rstrip("\n").split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=len(markdown) - len(text))
    rows = list(map(_Row, starts, lines))
    # A handoff copied out of a chat often comes inside the fence that the agent showed it in.
    if re.fullmatch(r"`{3,}(?:markdown|md)", lines[0]) and len(lines) > 2 and re.fullmatch(r"`{3,}", lines[-1]):
        return rows[1:-1]
    return rows


def _front_matter(rows: list[_Row]) -> tuple[list[_Row], list[_Row]]:
    lines = [row.text for row in rows]
    if lines[0].strip() == "---" and "---" in lines[1:] and re.match(r"\w[\w-]*:", lines[1]):
        end = lines.index("---", 1)
        return rows[1:end], rows[end + 1 :]
    return [], rows


def _prose(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines outside code fences. A fence that is never closed is a slip, and hides nothing."""
    fence, opened = "", 0
    for index, line in enumerate(lines):
        mark = _FENCE.match(line)
        if fence:
            if mark and mark[1].startswith(fence) and not line[mark.end() :].strip():
                fence = ""
        elif mark:
            fence, opened = mark[1], index
        else:
            yield index, line
    if fence:
        yield from enumerate(lines[opened + 1 :], opened + 1)


def _headings(lines: list[str]) -> Iterator[_Heading]:
    # Beside "##" headings, a row of hyphens is a rule and not an underline.
    underlines = "=" if any(line.startswith("## ") for line in lines) else "=-"
    for index, line in _prose(lines):
        if match := _HEADING.match(line):
            text = match[2].rstrip()
            unclosed = text.rstrip("#")
            yield _Heading(index, index + 1, len(match[1]), unclosed.rstrip() if unclosed.endswith(" ") else text)
        elif index and _UNDERLINE.match(line) and line[0] in underlines and _is_underlined_heading(lines, index - 1):
            yield _Heading(index - 1, index + 1, 1 if line[0] == "=" else 2, lines[index - 1].strip())


def _is_underlined_heading(lines: list[str], index: int) -> bool:
    """People also put a rule straight under a sentence, so only a short line that stands alone counts."""
    line = lines[index].strip()
    stands_alone = index == 0 or not lines[index - 1].strip()
    return stands_alone and line[:1].isalpha() and len(line) <= 60 and line[-1] not in ".。" and not _FIELD.match(line)


def _labels(lines: list[str]) -> Iterator[_Heading]:
    """In a handoff without headings, a line such as `**Next steps**` or `Decisions:` does their job."""
    for index, line in _prose(lines):
        if (match := _LABEL.match(line)) and section_name(label := match[1] or match[2]):
            yield _Heading(index, index + 1, 2, label.rstrip(":："))


def _is_title(headings: list[_Heading]) -> bool:
    first, rest = headings[0], headings[1:]
    if _FIELD.match(first.text) and first.level > 1:
        return False
    if re.search(r"hand-?off|交接", first.text, re.IGNORECASE):
        return True
    if rest and all(heading.level > first.level for heading in rest):
        return first.level == 1 or not section_name(first.text)
    return first.level == 1 and not section_name(first.text)


def _section_headings(headings: list[_Heading]) -> list[_Heading]:
    """Keep the outer headings. Deeper ones stay in their section's text, and `## Written: ...` is a field."""
    headings = list(dropwhile(lambda heading: _FIELD.match(heading.text), headings))
    level = max(2, min((heading.level for heading in headings), default=2))
    return [heading for heading in headings if heading.level <= level]


def _sections(preamble: list[_Row], headings: list[_Heading], rows: list[_Row]) -> Iterator[tuple[Span, list[Span]]]:
    yield (0, 0), _content([row for row in preamble if not _is_spent_field(row.text)])
    ends = [heading.start for heading in headings[1:]] + [len(rows)]
    for heading, end in zip(headings, ends, strict=False):
        row = rows[heading.start]
        start = row.start + row.text.rindex(heading.text)
        words = (start, start + len(heading.text))
        text = _content(rows[heading.end : end])
        # A heading can be the whole news, as in "## v2 is released" or "## Next: tag v2".
        if not text and (not section_name(heading.text) or re.search(r"[:：—–]\s*\w", heading.text)):
            text = [words]
        yield words, text


def _is_spent_field(line: str) -> bool:
    """A line that holds only the date or the number has been read into the handoff's own fields."""
    field = _FIELD.match(line)
    if not field:
        return False
    if field[1].lower() == "session":
        return bool(re.fullmatch(r"[sS#]?\d{1,6}\s*", field[2]))
    return field[1].lower() in ("written", "date", "日期") and is_only_a_date(field[2])


def _content(rows: list[_Row]) -> list[Span]:
    """The runs of characters from the first line that says something to the last."""
    filled = [index for index, row in enumerate(rows) if not _RULE.match(row.text.strip())]
    if all(_STOCK_LINE.match(rows[index].text) for index in filled):
        return []
    spans: list[Span] = []
    for row in rows[filled[0] : filled[-1] + 1]:
        start = spans.pop()[0] if spans and spans[-1][1] == row.start else row.start
        spans.append((start, row.end + 1))
    last = rows[filled[-1]]
    return [*spans[:-1], (spans[-1][0], last.start + len(last.text.rstrip()))]


def _fields(preamble: list[_Row]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for _, line in _prose([row.text for row in preamble]):
        if match := _FIELD.match(line):
            fields.setdefault(match[1].lower(), match[2])
    return fields
