"""Gives a prompt as it was typed, where pi has written a skill or a file into it."""

import re

from continuity.analysis.text.patterns import lazy_pattern

_SKILL = lazy_pattern(r'<skill name="([^"\n]+)" location="[^"\n]+">\n.*?\n</skill>(?:\n\n|$)', re.DOTALL)
# pi puts files first, or straight after what was piped in. Pasted XML has its tags after a line break or an indent.
_FILE = lazy_pattern(r'(?<!\s)<file name="((?:[/\\]|[A-Za-z]:)[^"\n]*)">')
_NEXT_FILE = lazy_pattern(r'</file>\n<file name="((?:[/\\]|[A-Za-z]:)[^"\n]*)">')
_FILE_END = "</file>\n"


def as_typed(text: str) -> str:
    if skill := _SKILL.match(text):
        return f"/skill:{skill[1]} {text[skill.end() :]}".strip()
    first, end = _FILE.search(text), f"{text}\n".rfind(_FILE_END)
    if not first or end < first.end():
        return text
    names = [first[1], *_NEXT_FILE.findall(text, first.end(), end)]
    words = text[: first.start()], *(f"@{name}" for name in names), text[end + len(_FILE_END) :]
    return " ".join(filter(None, words))
