"""Records where the writers' clock jumped back, so that work dated too late does not pass for the latest.

No stored time is changed, since the clock that went back may be the wrong one. Only the order of recency is affected.
"""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from continuity.events.envelope import Event
from continuity.events.times import MINUTE
from continuity.projections.projector import Erased, TableProjector
from continuity.projections.view import View

_JUMP = 5 * MINUTE  # less is the drift between machines


class ClockProjector(TableProjector):
    name = "clock"
    version = 1
    schema = {
        "clock": ("CREATE TABLE clock (reading INTEGER)",),
        "clock_leaps": ("CREATE TABLE clock_leaps (position INTEGER PRIMARY KEY, before INTEGER)",),
        # `last_sound` is what the clock read before it leapt past this reading.
        "clock_setbacks": (
            "CREATE TABLE clock_setbacks (position INTEGER PRIMARY KEY, reading INTEGER, last_sound INTEGER)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        (last,) = db.execute("SELECT coalesce(max(reading), 0) FROM clock").fetchone()
        for envelope, _, _ in events:
            reading = max(envelope.recorded_at, envelope.occurred_at)
            if reading > last + _JUMP:
                db.execute("INSERT INTO clock_leaps VALUES (?, ?)", (envelope.position, last))
            elif reading < last - _JUMP:
                db.execute(
                    """INSERT INTO clock_setbacks SELECT ?1, ?2, before FROM clock_leaps
                        WHERE before <= ?2 ORDER BY position DESC LIMIT 1""",
                    (envelope.position, reading),
                )
            last = reading
        db.execute("REPLACE INTO clock (rowid, reading) VALUES (1, ?)", (last,))

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        """It reads no body."""


class Clock:
    def __init__(self, view: View) -> None:
        self._setbacks = view.rows("SELECT * FROM clock_setbacks WHERE position <= :position ORDER BY position")
        self._lowest_from = list(accumulate((reading for _, reading, _ in reversed(self._setbacks)), min))[::-1]

    def recency(self, position: int, time: int) -> int:
        """The time, unless a later event was recorded before it. Then it is the last sound time before its own."""
        if not self._setbacks:  # the usual case, and a restore asks for every segment
            return time
        first = bisect_right(self._setbacks, position, key=lambda setback: setback[0])
        if first == len(self._setbacks) or time <= self._lowest_from[first] + _JUMP:
            return time
        return int(next(sound for _, reading, sound in self._setbacks[first:] if time > reading + _JUMP))

    def latest(self, newest_first: Iterable[Any]) -> Any:
        """Of rows that begin with a position and a time. They are read only as far as the first with a sound time."""
        candidates = []
        for row in newest_first:
            candidates.append((recency := self.recency(*row[:2]), row))
            if recency == row[1]:
                break
        return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None
