"""Splits a new handoff: by the first splitter's rules, once its HTML comments and its date's line are hidden."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from continuity.analysis.handoffs import first_splitter
from continuity.analysis.handoffs.date_lines import date_line
from continuity.analysis.handoffs.first_splitter import Span, Split
from continuity.analysis.text.patterns import lazy_pattern

# Code comes first, since a comment in it is an example. A comment that is never closed is a slip, and hides nothing.
_CODE_OR_COMMENT = lazy_pattern(
    r"\A\s*`{3,}(?:markdown|md)$"  # a fence around the whole handoff
    r"|^[ \t]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*+(?P=fence)[`~]*+[ \t]*+$|\Z)"
    r"|(?P<ticks>`++)[^`\n]*+(?:(?P=ticks))?"
    r"|(?P<block>^[ \t]*+<!--(?:(?!-->).)*+-->(?:[ \t]*+\n)?)|^[ \t]*+<!--.*"
    r"|(?P<inline><!--(?:(?!\n[ \t]*+[\n#]|<!--|-->).)*+-->)",
    re.MULTILINE | re.DOTALL,
)
_FRONT_MATTER = lazy_pattern(r"\s*---\n.*?\n---$", re.MULTILINE | re.DOTALL)


def split(markdown: str) -> Split:
    """Lines must end in a line feed alone."""
    hidden = _comments(markdown)
    shown = _blanked(markdown, hidden)
    line, front = date_line(shown), _FRONT_MATTER.match(shown)
    if line and not line.says_more and not (front and line.span[0] < front.end()):
        shown = _blanked(shown, [line.span])
        hidden = sorted([*hidden, line.span], key=lambda span: span[1])
    found = first_splitter.split(shown)
    bounds = (
        (heading, *(piece for span in text for piece in _outside(span, hidden))) for heading, *text in found.bounds
    )
    return found._replace(bounds=tuple(bounds))


def without_comments(markdown: str) -> str:
    """With spaces in their place, so that every other character keeps its own."""
    return _blanked(markdown, _comments(markdown))


def _comments(markdown: str) -> list[Span]:
    return [match.span() for match in _CODE_OR_COMMENT.finditer(markdown) if match["block"] or match["inline"]]


def _blanked(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], re.sub(r".", " ", text[start:end])]
        position = end
    return "".join([*pieces, text[position:]])


def _outside(span: Span, hidden: Sequence[Span]) -> Iterator[Span]:
    start, end = span
    index = bisect_right(hidden, start, key=lambda each: each[1])
    while index < len(hidden) and hidden[index][0] < end:
        if hidden[index][0] > start:
            yield start, hidden[index][0]
        start, index = hidden[index][1], index + 1
    if start < end:
        yield start, end
