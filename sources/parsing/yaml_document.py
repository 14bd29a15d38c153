"""Parses YAML within the limits on a document, where an alias counts as all that it stands for.

The values are built from PyYAML's events. Its loader first builds a tree that takes ten times their memory, copies
merged keys without bound, and crashes on deep nesting.
"""

from typing import Any, NamedTuple

import yaml

from continuity.analysis.text.documents import MAX_DEPTH, MAX_DOCUMENT, NUMBER, LimitError, check_values
from continuity.analysis.text.patterns import lazy_pattern

_LONGEST_TYPED = 100  # no real number or date is longer, and a huge one takes quadratic time
_MOST_SWELLING, _SPARE_CHARACTERS = 100, 2**20
_MAX_DIRECTIVES = 1_000  # the parser compares each with all before it
_TOO_DEEP = f"nested too deeply, past the limit of {MAX_DEPTH} levels"
_MERGE = "<<"
_PLAIN_NUMBER = lazy_pattern(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?")


class _Anchored(NamedTuple):
    value: Any
    values: float
    characters: int
    depth: int


def parse_yaml(text: str) -> Any:
    """Raises YAMLError or LimitError. Every key becomes text."""
    if text.count("%TAG") > _MAX_DIRECTIVES:
        raise LimitError(f"over the limit of {_MAX_DIRECTIVES:,} %TAG directives")
    try:
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        # The C scanner reads ahead, and may meet its own limit first.
        if "nesting depth" in str(error.problem):
            raise LimitError(_TOO_DEEP) from None
        raise


class _Builder:
    def __init__(self, text: str) -> None:
        self._loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
        self._next = self._loader.get_event
        self._anchors: dict[str, _Anchored] = {}
        self._most_characters = min(MAX_DOCUMENT, _SPARE_CHARACTERS + _MOST_SWELLING * len(text))
        self._values = 0.0
        self._characters = self._deepest = 0

    def document(self) -> Any:
        self._next()  # the start of the stream
        if isinstance(self._next(), yaml.StreamEndEvent):
            return None
        value = self._value(self._next(), 0)
        self._next()  # the end of the document
        if not isinstance(event := self._next(), yaml.StreamEndEvent):
            raise _invalid(event)
        return value

    def _value(self, event: Any, depth: int) -> Any:
        if event.anchor is None:
            return self._written_out(event, depth)
        if isinstance(event, yaml.AliasEvent):
            # An anchor is known only once it is complete, so nothing can hold itself.
            if (anchored := self._anchors.get(event.anchor)) is None:
                raise _invalid(event)
            self._count(anchored.values, anchored.characters, depth + anchored.depth)
            return anchored.value
        values, characters, deepest, self._deepest = self._values, self._characters, self._deepest, depth
        value = self._written_out(event, depth)
        size = self._values - values, self._characters - characters, self._deepest - depth
        self._anchors[event.anchor] = _Anchored(value, *size)
        self._count(2, 0, deepest)  # the anchor itself takes memory
        return value

    def _written_out(self, event: Any, depth: int) -> Any:
        characters = len(event.tag or "")
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
            self._count(NUMBER if isinstance(value, (int, float)) else 1, characters + len(event.value), depth)
            return value
        self._count(1, characters, depth)
        members = []
        while not isinstance(member := self._next(), yaml.CollectionEndEvent):
            members.append(self._value(member, depth + 1))
        return members if isinstance(event, yaml.SequenceStartEvent) else _mapping(members, event)

    def _scalar(self, event: Any) -> Any:
        if len(event.value) > _LONGEST_TYPED or event.value in (_MERGE, "="):
            return event.value
        tag = event.tag
        if tag is None and event.implicit[0] and (number := _PLAIN_NUMBER.fullmatch(event.value)):
            return float(event.value) if number[1] else int(event.value)  # an overlay is nearly all vectors
        if tag in (None, "!"):
            tag = self._loader.resolve(yaml.ScalarNode, event.value, event.implicit)
        try:
            return self._loader.yaml_constructors[tag](self._loader, yaml.ScalarNode(tag, event.value))
        except (ValueError, LookupError, AttributeError):  # an unknown tag, or one that does not fit its text
            raise _invalid(event) from None

    def _count(self, values: float, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        check_values(self._values)
        if self._characters > self._most_characters:
            raise LimitError(f"with its aliases written out, over the limit of {self._most_characters >> 20} MB")
        if depth > self._deepest:
            self._deepest = depth
            if depth > MAX_DEPTH:
                raise LimitError(_TOO_DEEP)


def _mapping(members: list[Any], event: Any) -> dict[str, Any]:
    """A mapping's own keys win over merged ones, and of those the first listed."""
    merged: dict[str, Any] = {}
    own = {}
    for key, value in zip(members[::2], members[1::2], strict=True):
        if key != _MERGE:
            own[str(key)] = value
            continue
        for other in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(other, dict):
                raise _invalid(event)
            merged |= other
    return merged | own if merged else own


def _invalid(event: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem_mark=event.start_mark)
