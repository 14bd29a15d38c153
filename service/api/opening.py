"""Which log the settings name."""

from pathlib import Path

from continuity.events.log import Log
from continuity.events.sqlite_log import SqliteLog
from continuity.settings import Settings


def open_log(home: Path, settings: Settings) -> Log:
    return SqliteLog(home / "log.db")
