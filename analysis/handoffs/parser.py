"""Splits a Markdown handoff into its sections, and reads its title, number, subject and date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import dropwhile

from continuity.analysis.handoffs.dates import first_date, is_only_a_date
from continuity.analysis.handoffs.headings import section_name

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

_FENCE = re.compile(r"[ \t]*(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?<=##)(?=[^\W\d]))(\S.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})[ \t]*$")
_RULE = re.compile(r"[ \t]*(?:-{3,}|\*{3,}|_{3,})?[ \t]*+$")
_LABEL = re.compile(r"(?:\*\*([^*]{1,40})\*\*:?|([^\W\d][\w ]{1,30})[:：])[ \t]*$")
_FIELD = re.compile(
    r"[-*# \t]{0,8}(written|date|updated|created|session|bonfire|entity|title|日期|时间)\**[ \t]?[:：]\**[ \t]*+(.*)",
    re.IGNORECASE,
)
_DATE_FIELDS = ("written", "date", "日期", "updated", "created", "时间")
_STOCK_LINE = re.compile(
    r"[-*_( \t]{0,8}(?:none|n/a|nothing|无|暂无"
    r"|no (?:open )?\w{1,12} (?:recorded|provided)|no (?:blockers|open threads))[.。*_) \t]{0,8}$",
    re.IGNORECASE,
)
# A number can be a handoff's id, so the start of a date or a time must never pass for one.
_REST_OF_A_DATE = (
    r"[-./_]\d\d?(?!\d)|[:：]\d\d| ?[年月]|\.?[ _-](?:of )?(?:[ap]m|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
)
_NUMBER = re.compile(
    rf"(?<![a-z0-9])(?:s|(?:session|hand-?off)[ _#-]{{0,2}}(?!\d{{1,6}}(?:{_REST_OF_A_DATE})))"
    r"(\d{1,6})(?![a-z0-9]|\.\d)",
    re.IGNORECASE,
)
_NUMBERED_WORD = r"(?:session )?hand-?off(?: s?#?\d{1,6})?"
_ENTITY_TITLES = (
    re.compile(rf"{_NUMBERED_WORD} ?(?:[—–:：]| -) ?(.+)", re.IGNORECASE),
    re.compile(rf"(.+?) ?(?:[—–]| -) ?{_NUMBERED_WORD}$", re.IGNORECASE),
    re.compile(r"[^:]+: (.+)"),
)
_LONGEST_ENTITY_WORDS = 4
_LONGEST_TITLE = 300


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    text: str


@dataclass(frozen=True)
class ParsedHandoff:
    title: str
    number: int | None
    entity: str | None
    written: datetime | date | None
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class _Heading:
    start: int
    end: int
    level: int
    text: str


def parse_handoff(markdown: str, file_name: str | None = None) -> ParsedHandoff:
    """Read a handoff. Text before the first section is a CONTEXT section with an empty heading."""
    lines = _lines(markdown)
    stem = re.sub(r"\.\w{1,8}$", "", re.split(r"[/\\]", file_name or "")[-1])
    front, lines = _front_matter(lines)
    headings = list(_headings(lines))
    title = ""
    if headings and _is_title(headings):
        first = headings.pop(0)
        title = first.text
        lines[first.start : first.end] = [""] * (first.end - first.start)
    headings = _section_headings(headings) or list(_labels(lines))
    preamble = front + lines[: headings[0].start if headings else None]
    fields = _fields(preamble)
    title = title or fields.get("title", "")
    short_title = title[:_LONGEST_TITLE]
    return ParsedHandoff(
        title=title or stem,
        number=_number(fields.get("session", ""), stem, short_title),
        entity=_entity(fields.get("entity", ""), short_title),
        written=first_date(*(fields.get(name, "") for name in _DATE_FIELDS), short_title, stem),
        sections=tuple(section for section in _sections(preamble, headings, lines) if section.text),
    )


def _lines(markdown: str) -> list[str]:
    lines = markdown.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip("\n").split("\n")
    # A note copied out of a chat often comes inside the fence that the agent showed it in.
    if re.fullmatch(r"`{3,}(?:markdown|md)", lines[0]) and len(lines) > 2 and re.fullmatch(r"`{3,}", lines[-1]):
        return lines[1:-1]
    return lines


def _front_matter(lines: list[str]) -> tuple[list[str], list[str]]:
    if lines[0].strip() == "---" and "---" in lines[1:] and re.match(r"\w[\w-]*:", lines[1]):
        end = lines.index("---", 1)
        return lines[1:end], lines[end + 1 :]
    return [], lines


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
    """In a note without headings, a line such as `**Next steps**` or `Decisions:` does their job."""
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


def _sections(preamble: list[str], headings: list[_Heading], lines: list[str]) -> Iterator[Section]:
    yield Section("CONTEXT", "", _content([line for line in preamble if not _is_spent_field(line)]))
    ends = [heading.start for heading in headings[1:]] + [len(lines)]
    for heading, end in zip(headings, ends, strict=False):
        name = section_name(heading.text)
        text = _content(lines[heading.end : end])
        # A heading can be the whole news, as in "## v2 is released" or "## Next: tag v2".
        if not text and (not name or re.search(r"[:：—–]\s*\w", heading.text)):
            text = heading.text
        yield Section(name or heading.text, heading.text, text)


def _is_spent_field(line: str) -> bool:
    """A line that holds only the date or the number has been read into the handoff's own fields."""
    field = _FIELD.match(line)
    if not field:
        return False
    if field[1].lower() == "session":
        return bool(re.fullmatch(r"[sS#]?\d{1,6}\s*", field[2]))
    return field[1].lower() in _DATE_FIELDS[:3] and is_only_a_date(field[2])


def _content(lines: list[str]) -> str:
    filled = [index for index, line in enumerate(lines) if not _RULE.match(line.strip())]
    if all(_STOCK_LINE.match(lines[index]) for index in filled):
        return ""
    return "\n".join(lines[filled[0] : filled[-1] + 1]).rstrip()


def _fields(preamble: list[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for _, line in _prose(preamble):
        if match := _FIELD.match(line):
            fields.setdefault(match[1].lower(), match[2][:_LONGEST_TITLE].strip(" \t\"'`*"))
    return fields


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
