"""The tables in which `views.db` notes how far each projector has come, and which files it wrote."""

import sqlite3
from typing import NamedTuple

BOOKKEEPING = {
    # `build` names one life of a projector's tables. No erasure up to `clean_through` has left text in them.
    "checkpoints": """CREATE TABLE checkpoints (projector TEXT PRIMARY KEY, version TEXT, position INTEGER, hash TEXT,
        build TEXT, clean_through INTEGER)""",
    # `clean_through` is a position, and means something only in a log that holds this event.
    "built_from": "CREATE TABLE built_from (position INTEGER, hash TEXT)",
    "files": "CREATE TABLE files (projector TEXT, unit TEXT, path TEXT, PRIMARY KEY (projector, unit, path))",
    "stale_units": "CREATE TABLE stale_units (projector TEXT, unit TEXT, PRIMARY KEY (projector, unit))",
    "file_parts": """CREATE TABLE file_parts (projector TEXT, unit TEXT, part TEXT, stamp TEXT, content BLOB,
        PRIMARY KEY (projector, unit, part))""",
}
OWN_TABLES = {"stale_units", "file_parts"}


class Checkpoint(NamedTuple):
    version: str
    position: int
    hash: str
    build: str
    clean_through: int


def checkpoints(db: sqlite3.Connection) -> dict[str, Checkpoint]:
    return {name: Checkpoint(*rest) for name, *rest in db.execute("SELECT * FROM checkpoints")}


def save_checkpoint(db: sqlite3.Connection, projector: str, point: Checkpoint) -> None:
    db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)", (projector, *point))
