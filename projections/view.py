"""A consistent look at the tables, as of one moment."""

import sqlite3
from dataclasses import dataclass, field
from typing import Any

END_OF_TIME = 2**62

# Every row carries the position and the time of its event, so the past is a filter.
VISIBLE = "position <= :position AND time <= :time"


@dataclass(frozen=True)
class View:
    db: sqlite3.Connection
    position: int
    time: int = END_OF_TIME
    # For what is costly to load and only ever grows. It lasts as long as the process, or until a table is rebuilt.
    cache: dict[str, Any] = field(default_factory=dict)

    def rows(self, sql: str, **values: object) -> list[Any]:
        """Run a query in which `:position` and `:time` are this view's moment."""
        return self.db.execute(sql, {"position": self.position, "time": self.time, **values}).fetchall()

    def value(self, sql: str, **values: object) -> Any:
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None
