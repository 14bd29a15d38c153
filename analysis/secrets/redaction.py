"""Puts a marker in the place of each secret, and cuts a long text without laying one bare."""

import re
from collections.abc import Iterable

from continuity.analysis.secrets.private import private_passages
from continuity.analysis.secrets.quoting import Span
from continuity.analysis.secrets.search import find_secrets
from continuity.analysis.secrets.values import FORGOTTEN, REDACTED

# Removing one secret can lay bare another that was glued to it. The bound keeps the time linear.
_PASSES = 8
# How far from a cut a secret may begin or end and still be recognised.
_CUT_MARGIN = 8192


def scrub(text: str) -> str:
    """Return the text with each secret, and each `<private>` passage, replaced by a marker."""
    return _scrub(text, from_tool=False)


def scrub_tool_text(text: str) -> str:
    """The same for what a tool was given or printed, where a `<private>` that is never closed hides nothing."""
    return _scrub(text, from_tool=True)


def scrub_and_cut(text: str, limit: int, *, from_tool: bool = False) -> str:
    """Scrub, and keep at most `limit` characters: the head, a marker that says how much was cut, and the tail."""
    if len(text) <= limit + 2 * _CUT_MARGIN:
        return cut(_scrub(text, from_tool), limit)
    head, tail = _shares(len(text), limit)
    tail_start = len(text) - tail
    window = tail_start - _CUT_MARGIN
    spans = private_passages(text, from_tool) + find_secrets(text[: head + _CUT_MARGIN])
    spans += [(window + start, window + end) for start, end in find_secrets(text[window:])]
    # A marker can be longer than the secret that it replaces, so each part is held to its share again.
    kept_head = _scrub(redact(text, spans, 0, head), from_tool)[:head]
    kept_tail = _scrub(redact(text, spans, tail_start, len(text)), from_tool)[-tail:] if tail else ""
    return (kept_head + _cut_marker(tail_start - head) + kept_tail)[:limit]


def redact(text: str, spans: Iterable[Span], start: int, end: int) -> str:
    """Return text[start:end] with one marker for each run of overlapping spans."""
    runs: list[Span] = []
    for first, last in sorted(spans):
        if runs and first <= runs[-1][1]:
            runs[-1] = runs[-1][0], max(last, runs[-1][1])
        elif last > start and first < end:
            runs.append((first, last))
    parts: list[str] = []
    for first, last in runs:
        parts += text[start:first], _marker(text, first, last)
        start = last
    return "".join(parts) + text[start:end]


def _scrub(text: str, from_tool: bool) -> str:
    for _ in range(_PASSES):
        spans = private_passages(text, from_tool) + find_secrets(text)
        if not spans or (scrubbed := redact(text, spans, 0, len(text))) == text:
            break
        text = scrubbed
    return text


def _marker(text: str, first: int, last: int) -> str:
    secret = text[first:last]
    # In the place of a number, JSON needs a string.
    if secret.isdigit() and (name := re.search(r'(\\*")\s*:\s*$', text[max(0, first - 32) : first])):
        return name[1] + REDACTED + name[1]
    return FORGOTTEN.join(part and REDACTED for part in secret.split(FORGOTTEN))


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head, tail = _shares(len(text), limit)
    return (text[:head] + _cut_marker(len(text) - head - tail) + text[len(text) - tail :])[:limit]


def _shares(length: int, limit: int) -> tuple[int, int]:
    room = max(0, limit - len(_cut_marker(length)))
    return room - room // 2, room // 2


def _cut_marker(count: int) -> str:
    return f"\n[... {count:,} characters cut ...]\n"
