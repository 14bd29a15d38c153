"""The numbered steps that bring an older log's tables to today's format, on either back end."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sqlite_utils import Database


class Step(NamedTuple):
    """One change to the tables. It alters no event, and holds nothing that a transaction forbids, such as VACUUM."""

    sqlite: Callable[["Database"], object]
    postgres: str


# By the format that each leads to, from 2. A new log is created in the latest format, so change its schema too.
STEPS: dict[int, Step] = {}


def latest_format() -> int:
    return max(STEPS, default=1)


def steps_after(found: int) -> dict[int, Step]:
    return {number: STEPS[number] for number in range(found + 1, latest_format() + 1)}


def migrate_sqlite(connection: sqlite3.Connection, steps: dict[int, Step]) -> None:
    """For use inside a transaction, in which sqlite-utils makes savepoints and commits nothing."""
    from sqlite_utils import Database, Migrations

    migrations = Migrations("log")
    for number, step in steps.items():
        migrations(name=f"format {number}")(step.sqlite)  # type: ignore[type-var]
    migrations.apply(Database(connection, recursive_triggers=False, execute_plugins=False))
    connection.execute(f"PRAGMA user_version = {max(steps)}")
