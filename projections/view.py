"""`View`, through which every query reads the tables as they stood at one position and time."""

import sqlite3
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from continuity.events.envelope import Envelope

END_OF_TIME = 2**62
NO_FAMILY = ""  # among hidden families, it hides what belongs to none, but for the pinned rules

# Every row carries the position and the time of its event, so the past is a filter.
VISIBLE = "position <= :position AND time <= :time"
_NOT_HIDDEN = "coalesce({0}, '') NOT IN (SELECT value FROM json_each(:hidden_{0}))"


class Hidden(NamedTuple):
    """What a reader must not see, whatever it asks for: every key of those projects and families."""

    projects: frozenset[str] = frozenset()
    families: frozenset[str] = frozenset()
    unranked: frozenset[int] = frozenset()  # positions of turns that no search offers, though their marks open

    def covers(self, envelope: Envelope) -> bool:
        return envelope.project in self.projects or (envelope.family or NO_FAMILY) in self.families


@dataclass(frozen=True)
class View:
    db: sqlite3.Connection
    position: int
    time: int = END_OF_TIME
    # For what is costly to load and only ever grows. It lasts as long as the process, or until a table is rebuilt.
    cache: dict[str, Any] = field(default_factory=dict)
    hidden: Hidden = field(default_factory=Hidden)

    @property
    def project_shown(self) -> str:
        """The SQL condition that keeps hidden projects out of a table with a `project` column."""
        return _NOT_HIDDEN.format("project") if self.hidden.projects else "TRUE"

    @property
    def family_shown(self) -> str:
        return _NOT_HIDDEN.format("family") if self.hidden.families else "TRUE"

    @property
    def shown(self) -> str:
        return f"{self.project_shown} AND {self.family_shown}"

    def rows(self, sql: str, **values: object) -> list[Any]:
        """Run a query in which `:position` and `:time` are this view's moment."""
        return self.cursor(sql, **values).fetchall()

    def cursor(self, sql: str, **values: object) -> sqlite3.Cursor:
        return self.db.execute(sql, self._values | values)

    def value(self, sql: str, **values: object) -> Any:
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None

    @cached_property
    def _values(self) -> dict[str, object]:
        projects, families = (
            orjson.dumps(list(keys)).decode() for keys in (self.hidden.projects, self.hidden.families)
        )
        return {"position": self.position, "time": self.time, "hidden_project": projects, "hidden_family": families}
