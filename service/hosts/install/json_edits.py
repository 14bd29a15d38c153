"""Changes one place in a JSON text and leaves every other byte as its author wrote it.

Removing what was inserted gives back the original text. All functions expect valid JSON.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

Pointer = tuple[str | int, ...]

_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str | int
    start: int  # of its key, where it has one
    value_start: int
    end: int


def literal(text: str, pointer: Pointer) -> str:
    member = _find(text, pointer)
    return text[member.value_start : member.end]


def rewrite(text: str, pointer: Pointer, new_literal: str) -> str:
    member = _find(text, pointer)
    return text[: member.value_start] + new_literal + text[member.end :]


def insert(text: str, pointer: Pointer, key: str | None, value: object) -> str:
    """Add a last member to the object, or with no key to the array, that the pointer names."""
    container = _find(text, pointer)
    members = list(_members(text, container))
    newline = "\r\n" if "\r\n" in text else "\n"
    step = match[1] if (match := re.search(r"\n([ \t]+)\S", text)) else "  "
    outer = newline + _indentation(text, container.start)
    inner = outer + step
    on_one_line = bool(members) and "\n" not in text[container.value_start : container.end]
    rendered = json.dumps(value, indent=None if on_one_line else step).replace("\n", inner)
    addition = rendered if key is None else f"{json.dumps(key)}: {rendered}"
    if not members:
        return text[: container.value_start + 1] + inner + addition + outer + text[container.end - 1 :]
    end = members[-1].end
    return f"{text[:end]},{' ' if on_one_line else inner}{addition}{text[end:]}"


def remove(text: str, pointer: Pointer) -> str:
    container = _find(text, pointer[:-1])
    members = list(_members(text, container))
    index = members.index(_find(text, pointer))
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    if len(members) > 1:
        return text[: members[0].start] + text[members[1].start :]
    return text[: container.value_start + 1] + text[container.end - 1 :]


def _find(text: str, pointer: Pointer) -> _Member:
    member = _member_at(text, "", _next_token(text, 0), _next_token(text, 0))
    for name in pointer:
        # Of two equal keys the last counts, as it does for the hosts.
        member = {each.name: each for each in _members(text, member)}[name]
    return member


def _members(text: str, container: _Member) -> Iterator[_Member]:
    start, index = _next_token(text, container.value_start + 1), 0
    while start < container.end - 1:
        name, key_end = _DECODER.raw_decode(text, start) if text[container.value_start] == "{" else (index, start)
        member = _member_at(text, name, start, _next_token(text, key_end))
        yield member
        start, index = _next_token(text, member.end), index + 1


def _member_at(text: str, name: str | int, start: int, value_start: int) -> _Member:
    return _Member(name, start, value_start, _DECODER.raw_decode(text, value_start)[1])


def _next_token(text: str, position: int) -> int:
    gap = _SEPARATORS.match(text, position)
    return gap.end() if gap else position


def _indentation(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]
