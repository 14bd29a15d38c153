"""Finds the tool calls in a script: JavaScript that a model writes in place of calling each tool itself.

Nothing is run. An argument is read where it is a literal, or a name that was given one, and is None otherwise.
"""

import re
from collections import deque
from contextlib import suppress
from typing import Any

from continuity.analysis.text.patterns import lazy_pattern

_SCRIPT = lazy_pattern(r"\btools(?:\.\w+|\[.\w+.\])\(|\bALL_TOOLS\b|\A\s*(?://|const |text\()")
_TOKEN = lazy_pattern(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)
    |"(?:[^"\\\n]|\\[\s\S])*+"?|'(?:[^'\\\n]|\\[\s\S])*+'?|(?:String\.raw)?`(?:[^`\\]|\\[\s\S])*+`?
    |[\w$]+|\S""",
    re.VERBOSE,
)
_ESCAPE = lazy_pattern(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CLOSING = {"{": "}", "[": "]", "(": ")"}
_DEEPEST = 12


def calls_in_script(name: str, arguments: object) -> list[tuple[str, Any]] | None:
    """Each tool's name and argument, in the order written. None if this call is no script."""
    if name != "exec" or not isinstance(arguments, str) or not _SCRIPT.search(arguments):
        return None
    script = _Script(arguments)
    with suppress(IndexError):  # a stored script may be cut off anywhere
        script.read()
    return script.calls


class _Script:
    def __init__(self, text: str) -> None:
        self.calls: list[tuple[str, Any]] = []
        self._tokens = deque(token for token in _TOKEN.findall(text) if not token.startswith(("//", "/*")))
        self._names: dict[str, Any] = {}

    def read(self) -> None:
        while self._tokens:
            if self._tokens[0] in ("const", "let", "var") and self._tokens[2] == "=":
                _, name, _ = self._take(3)
                self._names[name] = self._value(0)
            else:
                self._value(0)

    def _take(self, count: int) -> list[str]:
        return [self._tokens.popleft() for _ in range(count)]

    def _value(self, depth: int) -> Any:
        token = self._tokens.popleft()
        if depth > _DEEPEST:
            return None
        if token == "tools" and self._tokens[0] in (".", "["):
            self._call(depth)
            return None
        if token == "[" or (token == "{" and self._tokens[1] in (":", ",", "}")):
            return self._members(token, depth)
        if (text := _string(token)) is not None:
            return text
        return int(token) if token.isdecimal() and len(token) < 19 else self._names.get(token)

    def _call(self, depth: int) -> None:
        opening, name, *_ = self._take(2 if self._tokens[0] == "." else 3)
        if self._tokens[0] == "(":
            arguments = self._members(self._tokens.popleft(), depth)
            self.calls.append((name if opening == "." else _string(name) or "", next(iter(arguments), None)))

    def _members(self, opening: str, depth: int) -> Any:
        """The members of an object, or a list of those of an array or of a call's arguments."""
        ends = (",", _CLOSING[opening])
        members: dict[object, Any] = {}
        while self._tokens[0] != ends[1]:
            key: object = len(members)
            if opening == "{":
                key = _string(self._tokens[0]) or self._tokens[0]
                if self._tokens[1] == ":":
                    self._take(2)
            members[key] = self._expression(ends, depth + 1)
            if self._tokens[0] == ",":
                self._tokens.popleft()
        self._tokens.popleft()
        return members if opening == "{" else list(members.values())

    def _expression(self, ends: tuple[str, str], depth: int) -> Any:
        """Its value if it is a single literal or name. Anything longer is still searched for calls."""
        values = []
        while self._tokens[0] not in ends:
            if self._tokens[0] in _CLOSING and depth <= _DEEPEST:
                values.append(self._members(self._tokens.popleft(), depth))
            else:
                values.append(self._value(depth))
        return values[0] if len(values) == 1 else None


def _string(token: str) -> str | None:
    if token.startswith("String.raw`"):
        return token.removeprefix("String.raw")[1:-1]
    return _ESCAPE.sub(_unescaped, token[1:-1]) if token[0] in "\"'`" else None


def _unescaped(escape: re.Match[str]) -> str:
    if len(escape[1]) == 1:
        return _ESCAPED.get(escape[1], escape[1])
    code = int(escape[1][1:], 16)
    return escape[0] if 0xD800 <= code <= 0xDFFF else chr(code)  # half of a pair is no text
