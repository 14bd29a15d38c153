"""Which log the settings name."""

from pathlib import Path

from continuity.events.errors import ContinuityError
from continuity.events.log import Log
from continuity.events.sqlite_log import SqliteLog
from continuity.settings import Settings


def open_log(home: Path, settings: Settings) -> Log:
    if not settings.log_url:
        return SqliteLog(home / "log.db")
    try:
        from continuity.events.postgres_log import PostgresLog
    except ImportError:
        raise ContinuityError(
            'log_url needs psycopg; install the `postgres` extra, in a clone with `pip install ".[postgres]"`'
        ) from None
    return PostgresLog(settings.log_url)
