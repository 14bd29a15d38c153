"""Marks: the short names by which a restore points at what it quotes."""

import re
from typing import NamedTuple

from continuity.events.errors import ContinuityError
from continuity.events.log import Log

_MARK = re.compile(r"\[?([thse]?)(\d{1,15})(?:\.(\d{1,9}))?\]?")
_LETTERS = {"turn_recorded": "t", "handoff_saved": "h", "segment_opened": "s"}


class Mark(NamedTuple):
    letter: str  # t a turn, h a handoff, s a segment, e any event
    position: int
    ordinal: int | None = None  # of a handoff's section

    @classmethod
    def read(cls, text: str) -> "Mark":
        match = _MARK.fullmatch(str(text).strip().lower())
        if not match:
            raise ContinuityError(f"{text!r:.40} is not a mark; marks look like t812, h40, h40.2, s7 or e93")
        return cls(match[1] or "e", int(match[2]), int(match[3]) if match[3] else None)

    def __str__(self) -> str:
        return f"{self.letter}{self.position}{'' if self.ordinal is None else f'.{self.ordinal}'}"


def mark_of(event_type: str, position: int) -> str:
    return f"{_LETTERS.get(event_type, 'e')}{position}"


def reference_to(log: Log, mark: Mark) -> str | None:
    """Positions belong to one log, so events point at each other by id."""
    record = log.at(mark.position)
    return (record and record.envelope.id + (f".{mark.ordinal}" if mark.ordinal else "")) or None


def mark_for(log: Log, reference: str) -> str | None:
    event_id, dot, ordinal = reference.partition(".")
    envelope = log.find(event_id)
    return mark_of(envelope.type, envelope.position) + dot + ordinal if envelope else None
