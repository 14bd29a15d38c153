"""A pattern for a text however it is cased, composed or wrapped, and as JSON, a URL, HTML or a shell escapes it."""

import re
import unicodedata
from functools import lru_cache
from html.entities import codepoint2name
from itertools import islice

from continuity.analysis.text.patterns import lazy_pattern

_BACKSLASHES = 8  # each level of JSON within JSON doubles them
_PROBED = 24  # characters
_FULLY_ESCAPED = 200  # encoders seldom escape letters and digits, and in a long text that is too slow to look for
_PERCENT = "%(?:25){0,2}"
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\f": "f", "\b": "b", "\x1b": "e"}
_SPACES = " \n\r\t\f\v\x1c\x1d\x1e\x1f\xa0\u3000"
_ENTITIES = codepoint2name | {ord("'"): "apos"}
_UNIT = lazy_pattern(r"""\s+|\\+|(?<=[^'"\\])(?P<quote>['"])(?=[^'"\\])|.""", re.DOTALL)


def any_spelling(text: str) -> re.Pattern[str]:
    return _pattern(text, _BACKSLASHES, None)


def any_spelling_within_json(text: str) -> re.Pattern[str]:
    """For its start alone, in JSON that holds any of those spellings in a string."""
    return _pattern(text, 2 * _BACKSLASHES + 1, _PROBED)


def _pattern(text: str, backslashes: int, units: int | None) -> re.Pattern[str]:
    text = text.strip()
    forms = dict.fromkeys((text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)))
    in_full = len(text) <= _FULLY_ESCAPED
    patterns = (
        "".join(
            _unit(each[0], backslashes, in_full, bool(each["quote"])) for each in islice(_UNIT.finditer(form), units)
        )
        for form in forms
    )
    return re.compile("|".join(patterns), re.IGNORECASE)


@lru_cache(maxsize=4096)
def _unit(unit: str, backslashes: int, in_full: bool, is_lone_quote: bool) -> str:
    escape = rf"(?:\\{{1,{backslashes}}}+|(?:{_PERCENT}5c){{1,2}}+)"  # the second is for JSON in a URL
    if unit.isspace():
        spellings = "|".join(each for space in dict.fromkeys(_SPACES + unit) for each in _escaped(space, escape))
        # A form's encoding has plus signs, but never beside a real space.
        return rf"(?:(?:(?:{escape})?\s|{spellings})+|(?:\+|{_PERCENT}2b|{spellings})+)"
    if unit[0] == "\\":
        return rf"(?:\\|{'|'.join(_escaped(unit[0], escape))}){{{len(unit)},{len(unit) * backslashes}}}"
    if unit.isascii() and unit.isalnum() and not in_full:
        return unit
    cases = dict.fromkeys(each for each in (unit, unit.lower(), unit.upper()) if len(each) == 1)
    plain = unit if unit.isalnum() else rf"(?:{escape})?(?:{_percent_encoded(unit)}|{re.escape(unit)})"
    # Escapes come first, or a text that ends in % or & would leave the rest of one behind.
    spelled = f"(?:{'|'.join(each for case in cases for each in _escaped(case, escape))}|{plain})"
    if is_lone_quote:  # SQL and CSV double a quote, and a shell steps out of its string for one
        return rf"""(?:'(?:{escape})?"'(?:{escape})?"'|{spelled}{{1,4}}+)"""
    return spelled


def _escaped(character: str, escape: str) -> list[str]:
    code, utf8 = ord(character), character.encode()
    halves = character.encode("utf-16-be").hex(" ", 2).split()
    after_backslash = [
        escape.join(f"u{half}" for half in halves),
        rf"u0000?{code:x}|u\{{{code:x}\}}" if code > 0xFFFF else rf"u\{{0*{code:x}\}}",
        escape.join(f"x{byte:02x}" for byte in utf8),
        escape.join(f"{byte:03o}" for byte in utf8),  # as git prints a path
        f"x{code:02x}" if 0x7F < code <= 0xFF else "",
        _SHORT_ESCAPES.get(character, ""),
    ]
    entities = [f"#0*{code}", f"#x0*{code:x}", _ENTITIES.get(code, "")]
    return [
        f"{escape}(?:{'|'.join(filter(None, after_backslash))})",
        _percent_encoded(character),
        f"(?:&|{escape}u0026)(?:amp;)?(?:{'|'.join(filter(None, entities))});",
    ]


def _percent_encoded(character: str) -> str:
    utf8 = "".join(f"{_PERCENT}{byte:02x}" for byte in character.encode())
    return f"{utf8}|{_PERCENT}{ord(character):02x}" if "\x80" <= character <= "\xff" else utf8  # or as Latin-1
