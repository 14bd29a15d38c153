"""The costly pieces of a file, kept in `views.db` so that a flush makes only those that changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from continuity.projections.view import View

_OF_UNIT = "FROM file_parts WHERE projector = ? AND unit = ?"


class Part(NamedTuple):
    name: str
    stamp: str  # changes whenever the content would
    make: Callable[[View], bytes]


class KeptParts(NamedTuple):
    """Those of one unit."""

    projector: str
    unit: str

    def outdated(self, view: View, wanted: Sequence[Part]) -> list[Part]:
        stamps = dict(view.db.execute(f"SELECT part, stamp {_OF_UNIT}", self))
        return [part for part in wanted if stamps.get(part.name) != part.stamp]

    def keep(self, view: View, part: Part, content: bytes) -> None:
        row = (*self, part.name, part.stamp, content)
        view.db.execute("INSERT OR REPLACE INTO file_parts VALUES (?, ?, ?, ?, ?)", row)

    def contents(self, view: View, wanted: Sequence[Part]) -> list[bytes]:
        """In the order given. It makes those that are outdated, and drops all others."""
        for part in self.outdated(view, wanted):
            self.keep(view, part, part.make(view))
        kept = dict(view.db.execute(f"SELECT part, content {_OF_UNIT}", self))
        gone = kept.keys() - {part.name for part in wanted}
        view.db.executemany(f"DELETE {_OF_UNIT} AND part = ?", [(*self, name) for name in gone])
        return [kept[part.name] for part in wanted]
