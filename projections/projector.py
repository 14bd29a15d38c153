"""The two kinds of projector. Neither reads a clock, a model, the network or a random source."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import orjson

from continuity.events.envelope import Envelope, Event
from continuity.projections.file_parts import Part
from continuity.projections.view import View


class Erased(NamedTuple):
    """What erasures took from events that were projected already."""

    envelopes: Sequence[Envelope]
    # Those events as they are now, in order, among all turns of their sessions and all versions of their handoffs.
    events: Sequence[Event]
    batches: Callable[[range], Iterable[Sequence[Event]]]  # reads any other projected events, by position

    def delete_rows(self, db: sqlite3.Connection, table: str, column: str = "position") -> None:
        """Those whose column holds the position of one of `events`."""
        positions = orjson.dumps([event.envelope.position for event in self.events]).decode()
        db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", (positions,))


class TableProjector(ABC):
    """Turns events into rows. It reads no other projector's tables, so each can be rebuilt alone."""

    name: ClassVar[str]
    version: ClassVar[int]
    schema: ClassVar[Mapping[str, Sequence[str]]]  # each table, with the statements that create and index it

    @abstractmethod
    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        """Take in the next events. How the log is cut into batches must not show in the result."""

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        """Make the rows what a rebuild would make them, now that those bodies are gone or masked."""
        for table in self.schema:
            erased.delete_rows(db, table)
        self.apply(db, erased.events)

    def contents(self, db: sqlite3.Connection, table: str) -> Iterable[tuple[Any, ...]]:
        """The rows that `replay --check` compares, in any order."""
        return db.execute(f"SELECT * FROM {table}")


class FileProjector(ABC):
    """Renders files from the tables, one unit (a segment, a project) at a time."""

    name: ClassVar[str]
    version: ClassVar[int]
    folder: ClassVar[str]  # the folder of the home that its files go in, perhaps beside a person's own

    @property
    def output_version(self) -> str:
        """Changes with whatever changes the bytes, an output setting included."""
        return str(self.version)

    @abstractmethod
    def changed(self, view: View, after: int) -> Iterable[str]:
        """The units that events past that position have touched."""

    @abstractmethod
    def holding(self, view: View, events: Sequence[Envelope]) -> Iterable[str]:
        """The units that may hold something from those events' bodies."""

    def parts(self, view: View, unit: str) -> Sequence[Part]:
        """The costly pieces of the unit's files. They are made before `render`, while other processes go on."""
        return ()

    @abstractmethod
    def render(self, view: View, unit: str) -> Mapping[str, bytes]:
        """All files of the unit, by their path within `folder`. Those that it had before and lacks now are removed."""
