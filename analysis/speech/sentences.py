"""Splits a Markdown message into the sentences that can be quoted alone, and notes what each stands under."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.sentence_ends import QUOTE_BREAK
from continuity.analysis.text.tokens import count_tokens

Form = Literal["prose", "item", "heading", "row"]

_READ_AT_MOST = 20_000  # characters; a message makes its point well before that
_SHORT_CODE_LINES, _SHORT_CODE_TOKENS = 3, 45

_FENCED = lazy_pattern(r"^[ \t]*```[^\n]*\n?(.*?)(?:^[ \t]*```[^\n]*|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = lazy_pattern(r"#{1,6} |\*\*[^*]{1,80}\*\*[:：]?$")
_ITEM = lazy_pattern(r"(?:[-*•>]|\d+[.)])\s+")
_RULE = lazy_pattern(r"[-=*_─|: ]+$")
_DECORATION = lazy_pattern(r"\*\*|[\U0001f300-\U0001faff]\ufe0f?")
_LINK = lazy_pattern(r"\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)")
_FILLER = lazy_pattern(
    r"^(?:(?:perfect|great|excellent|good|awesome|got it|sure|okay|ok|alright|absolutely|i see"
    r"|(?:good|great) (?:point|question|catch|idea)|you'?re (?:absolutely )?right)(?:[!.,:]+\s*|$))+",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    text: str
    line: int  # sentences of one line share it
    form: Form
    under: int | None  # the index of the heading, or of the sentence with a colon, that introduces it

    @property
    def announces(self) -> bool:
        return self.text.endswith((":", "："))

    @property
    def asks(self) -> bool:
        return self.text.endswith(("?", "？"))


def sentences_of(markdown: str, *, pleasantries: bool = False) -> list[Sentence]:
    """Without markup and long blocks of code. A short block goes on with the sentence that announces it."""
    found: list[Sentence] = []
    heading = introduction = None
    parents: list[tuple[int, int]] = []  # the items that introduce deeper ones: their indentation and index
    for number, (line, is_code) in enumerate(_lines(markdown[:_READ_AT_MOST])):
        if is_code:
            if found and found[-1].announces and line:
                found[-1] = found[-1]._replace(text=f"{found[-1].text} {line}")
            introduction = None
            continue
        indent = len(line) - len(line.lstrip())
        form, text = _plain(line.strip())
        if not (text := text if pleasantries else _FILLER.sub("", text)):
            continue
        parents = [parent for parent in parents if parent[0] < indent]
        listed = form in ("item", "row")
        under = parents[-1][1] if parents else introduction if listed and introduction is not None else heading
        pieces = QUOTE_BREAK.split(text) if form in ("prose", "item") else [text]
        found += [Sentence(piece, number, form, None if form == "heading" else under) for piece in pieces if piece]
        last = len(found) - 1
        if form == "heading":
            heading, introduction = last, None
        elif form == "item":
            parents.append((indent, last))
        elif form == "prose":
            introduction = last if found[last].announces else None
    return found


def _lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code. A block of code is one line, which is empty if the block is long."""
    for index, piece in enumerate(_FENCED.split(markdown) if "```" in markdown else [markdown]):
        lines = [line for line in piece.splitlines() if line.strip()]
        if index % 2 == 0:
            yield from ((line, False) for line in lines)
        elif lines and len(lines) <= _SHORT_CODE_LINES and count_tokens(piece) <= _SHORT_CODE_TOKENS:
            yield " ".join(f"`{one_line(line)}`" for line in lines), True
        else:
            yield "", True


def _plain(line: str) -> tuple[Form, str]:
    form: Form = "prose"
    if _RULE.match(line):
        return form, ""
    if _HEADING.match(line):
        form, line = "heading", line.lstrip("# ")
    elif line.startswith("|") and line.endswith("|"):
        form, line = "row", line.strip("| ")
    elif marker := _ITEM.match(line):
        form, line = "item", line[marker.end() :]
    return form, one_line(_DECORATION.sub("", _LINK.sub(r"\1", line) if "](" in line else line))
