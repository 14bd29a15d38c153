"""Finds `<private>` passages."""

import re

from continuity.analysis.secrets.quoting import Span

# A tag in backticks is only a mention.
_TAG = r"<(?i:(?P<closes>/?)private)>(?!(?<=`<private>)`)(?!(?<=`</private>)`)"


def private_passages(text: str, from_tool: bool) -> list[Span]:
    """Passages nest. One left open runs to the end, but not in a tool's text: macOS logs print the tag for a value."""
    if "<" not in text:
        return []
    spans, opened = [], []
    for tag in re.finditer(_TAG, text):
        if not tag["closes"]:
            opened.append(tag.start())
        elif opened:
            spans.append((opened.pop(), tag.end()))
    return [*spans, (opened[0], len(text))] if opened and not from_tool else spans
