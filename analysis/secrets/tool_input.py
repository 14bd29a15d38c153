"""Scrubs a tool's arguments, where a field's name or the word before it can say that a value is secret."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

from continuity.analysis.secrets.names import SWITCH, test_for
from continuity.analysis.secrets.redaction import redact, scrub_and_cut, scrub_tool_text
from continuity.analysis.secrets.search import find_secrets
from continuity.analysis.secrets.values import REDACTED, is_password, is_token

# What may stand before a password in its word: an option, a user or a name.
_BEFORE_PASSWORD = r"(?:-\w|--[\w-]++=)?(?:[\w.@-]*+[:%,]|[\w.-]++=)?"
_VALUES = "value", "Value", "ParameterValue"

ScrubText = Callable[[str, str], str]  # given the name of a field, and its text


def scrub_tool_input(value: Any, *, limit: int | None = None) -> Any:
    """Return a copy of a JSON value without its secrets. With a limit, each text in it is also cut to that length."""

    def scrub_text(name: str, text: str) -> str:
        if is_secret_field(name, text):
            return redact(text, [(0, len(text))], 0, len(text))
        return scrub_tool_text(text) if limit is None else scrub_and_cut(text, limit, from_tool=True)

    return scrub_fields(value, scrub_text)


def scrub_fields(value: Any, scrub_text: ScrubText) -> Any:
    return _scrub(value, "", "", scrub_text)


def is_secret_field(name: str, value: str) -> bool:
    """Say whether a named value, such as an argument of a tool, is a secret on account of its name."""
    name = name[-80:]
    if name.lower().endswith(("authorization", "cookie")):
        return is_token(value.rpartition(" ")[2]) or bool(find_secrets(f"{name}: {value[:1024]}"))
    test = test_for(name)
    return bool(test and test(value))


def _scrub(value: Any, name: str, program: str, scrub_text: ScrubText) -> Any:
    if isinstance(value, str):
        return scrub_text(name, value)
    if isinstance(value, dict):
        # Some fields are explained by a neighbour: {"name": …, "value": …} and {"command": …, "args": […]}.
        label, program = (
            _first_text(value, "name", "Name", "key", "Key", "ParameterKey"),
            _first_text(value, "command", "cmd", "program"),
        )
        return {
            _scrub(key, "", "", scrub_text): _scrub(item, label if key in _VALUES else str(key), program, scrub_text)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [_scrub(item, name, "", scrub_text) for item in _without_passwords(list(value), program)]
        # As in a text, taking out one secret can lay bare another.
        return items if items == list(value) else _without_passwords(items, program)
    is_pin = type(value) is int and value >= 1000 and test_for(name[-80:]) is is_password
    return REDACTED if is_pin else value


def _first_text(fields: dict[Any, Any], *names: str) -> str:
    return next((fields[name][-200:] for name in names if isinstance(fields.get(name), str)), "")


def _names_secret(option: Any, item: Any) -> bool:
    """A list holds no prose, so here even a plain word after `--password` is one."""
    if not isinstance(option, str) or not isinstance(item, str) or re.fullmatch(r"--?[a-z][a-z-]*+(?:=.*)?", item):
        return False
    return bool(re.fullmatch(r"--[\w-]++", option)) and not re.match(SWITCH, option) and is_secret_field(option, item)


def _as_word(item: Any, before: Any) -> str:
    """A stand-in that neither falls apart nor opens a string. A place in it is the same place in the item."""
    if not isinstance(item, str) or not item:
        return "''"
    follows_option = isinstance(before, str) and bool(re.fullmatch(r"(?!-l?c$)--?[\w-]++", before))
    if re.match(r"\w++=", item):
        follows_option = before in ("-e", "--env")
    is_text = not follows_option and not item.startswith("-") and re.search(r"\s", item[:1024])
    return "''" if is_text else re.sub(r"""[\s"'`]""", "^", item[:1024])


def _without_passwords(items: list[Any], program: str) -> list[Any]:
    """Read a list as a command line, and take out each password from where it starts to the end of its word."""
    for index, (option, item) in enumerate(pairwise(items), 1):
        if _names_secret(option, item):
            items[index] = redact(item, [(0, len(item))], 0, len(item))
    words = [_as_word(item, before) for before, item in zip([None, *items], items, strict=False)]
    starts = list(accumulate((len(word) + 1 for word in words), initial=len(program) + 1))
    for start, end in sorted(find_secrets(" ".join([program, *words])), reverse=True):
        index = bisect_right(starts, start) - 1
        if index >= 0 and isinstance(item := items[index], str):
            offset = start - starts[index]
            # Anything else stands inside a longer text, which is scrubbed as text.
            ends_word = end >= starts[index + 1] - 1
            if ends_word and re.fullmatch(_BEFORE_PASSWORD, item[:offset]) and is_password(item[offset:]):
                items[index] = redact(item, [(offset, len(item))], 0, len(item))
    return items
