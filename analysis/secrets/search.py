"""Runs every rule over a text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from continuity.analysis.secrets import arguments, assignments, headers, urls
from continuity.analysis.secrets.key_blocks import key_blocks
from continuity.analysis.secrets.providers import provider_keys
from continuity.analysis.secrets.quoting import Span, Strings, unescaped
from continuity.analysis.secrets.rule import Rule

_RULES = [*assignments.RULES, *arguments.RULES, *headers.RULES, *urls.RULES]
_HINTS = {rule.hint: [other for other in _RULES if other.hint == rule.hint] for rule in _RULES}
# JSON in a string of JSON, and so on.
_DEEPEST = 4
# No lead begins further before its hint, or goes on to a line that begins further after it.
_REACH = 1024
_COLOUR = r"(\x1b\[[\d;]{0,32}+[mK])"
_ESCAPED_COLOUR = r"(\\\\{0,3}+u001b\[[\d;]{0,32}+[mK])"


def find_secrets(text: str) -> list[Span]:
    """A terminal's colour codes can stand anywhere, so the text is searched as it would be shown."""
    if "\x1b" not in text and ("\\" not in text or "\\u001b[" not in text):
        return _in_plain(text)
    parts = re.split(_COLOUR if "\x1b" in text else _ESCAPED_COLOUR, text)
    ends = list(accumulate(map(len, parts[::2])))
    hidden = list(accumulate(map(len, parts[1::2]), initial=0))
    return [
        (start + hidden[bisect_right(ends, start)], end + hidden[bisect_right(ends, end - 1)])
        for start, end in _in_plain("".join(parts[::2]))
        if start < end
    ]


def _in_plain(text: str) -> list[Span]:
    # Other scripts become "?", since lower() can change their length and spans must fit the original.
    narrow = text.encode("ascii", "replace")
    return [*provider_keys(text, narrow), *key_blocks(text), *_by_rules(text, narrow, 0)]


def _hinted(folded: str) -> Iterator[tuple[Rule, Span]]:
    """Each rule whose hint occurs, and the part of the text that is worth its search."""
    for hint in _HINTS:
        if (first := folded.find(hint)) >= 0:
            part = max(0, first - _REACH), folded.find("\n", folded.rfind(hint) + _REACH) + 1 or len(folded)
            for rule in _HINTS[hint]:
                yield rule, part


def _by_rules(text: str, narrow: bytes, depth: int) -> Iterator[Span]:
    """A secret in a string ends with that string. One with escapes is searched again as what it says."""
    folded = narrow.lower().decode()
    strings = Strings(text)
    escaped: dict[Span, bool] = {}
    for rule, part in _hinted(folded):
        done = 0
        for lead in rule.leads(folded, part):
            if lead.start() < done:
                continue
            string = strings.around(lead.end())
            # An option that opens its string is one of a list, whose program is named outside that string.
            if string and depth < _DEEPEST and lead.start() >= string[0] + (lead[0][0] == "-"):
                if string not in escaped:
                    escaped[string] = text.find("\\", *string) >= 0
                if escaped[string]:
                    continue
            for span in rule.read(text, lead, string[1] if string else len(text)):
                done = span[1]
                yield span
    for string in filter(escaped.get, escaped):
        said, places = unescaped(text, *string)
        for start, end in _by_rules(said, said.encode("ascii", "replace"), depth + 1):
            yield places[start], places[end]
