"""Marks, by which a text cites an event or a section, and references, by which another event does."""

import re
from typing import NamedTuple

from continuity.events.errors import ContinuityError
from continuity.events.log import Log
from continuity.events.types import PAYLOADS

_MARK = re.compile(r"\[?([a-z]?)(\d{1,15})(?:\.(\d{1,9}))?\]?")


class Mark(NamedTuple):
    letter: str  # t a turn, h a handoff, s a segment, r a pinned rule, e any event
    position: int
    ordinal: int | None = None  # of a handoff's section

    @classmethod
    def read(cls, text: str) -> "Mark":
        match = _MARK.fullmatch(str(text).strip().lower())
        if not match or match[1] not in ("", *(payload.letter for payload in PAYLOADS.values())):
            raise ContinuityError(f"{text!r:.40} is not a mark; marks look like t812, h40, h40.2, s7 or e93")
        return cls(match[1] or "e", int(match[2]), int(match[3]) if match[3] else None)

    def __str__(self) -> str:
        return f"{self.letter}{self.position}{_suffix(self.ordinal)}"


class Reference(NamedTuple):
    """Positions belong to one log, so events point at each other by id."""

    event: str
    ordinal: int | None = None  # of a handoff's section

    @classmethod
    def read(cls, text: str) -> "Reference":
        event, _, ordinal = text.partition(".")
        return cls(event, int(ordinal) if re.fullmatch(r"\d{1,9}", ordinal) else None)

    def __str__(self) -> str:
        return f"{self.event}{_suffix(self.ordinal)}"


def mark_of(event_type: str, position: int, ordinal: int | None = None) -> str:
    return str(Mark(PAYLOADS[event_type].letter, position, ordinal))


def reference_to(log: Log, mark: Mark) -> str | None:
    record = log.at(mark.position)
    return str(Reference(record.envelope.id, mark.ordinal or None)) if record else None


def mark_for(log: Log, reference: str) -> str | None:
    event, ordinal = Reference.read(reference)
    envelope = log.find(event)
    return mark_of(envelope.type, envelope.position, ordinal) if envelope else None


def _suffix(ordinal: int | None) -> str:
    return "" if ordinal is None else f".{ordinal}"
