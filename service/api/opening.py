"""Whether a folder can be a home, and which log the settings name."""

import os
from pathlib import Path

from continuity.events.backends.sqlite_file import DamagedFileError, ForeignFileError, SqliteFile
from continuity.events.backends.sqlite_log import SqliteLog
from continuity.events.errors import ContinuityError
from continuity.events.log import Log
from continuity.projections.disk.own_files import LIST_FILE
from continuity.projections.engine.checkpoints import OWN_TABLES
from continuity.settings import Settings


def refuse_taken_names(home: Path) -> None:
    """In a home, a damaged database is deleted and made anew. So a folder that becomes one must hold no such file."""
    if any(os.path.lexists(home / name) for name in ("log.db", LIST_FILE)):
        return
    for path, tables in ((home / "views.db", OWN_TABLES), (home / "cursors.db", {"cursors"})):
        try:
            if os.path.lexists(path):
                SqliteFile(path, tables, synchronous="NORMAL").close()
        except DamagedFileError:
            raise ForeignFileError(path) from None


def open_log(home: Path, settings: Settings) -> Log:
    if not settings.log_url:
        return SqliteLog(home / "log.db")
    try:
        from continuity.events.backends.postgres_log import PostgresLog
    except ImportError:
        raise ContinuityError(
            'log_url needs psycopg; install the `postgres` extra, in a clone with `pip install ".[postgres]"`'
        ) from None
    return PostgresLog(settings.log_url)
