"""Opens the tables with bare sqlite3, and finds a session's project in them without running git."""

# The hook before an edit imports this, so it does without pydantic, pathlib and typing.
# ruff: noqa: PTH110, PTH112, PTH113, PTH116, PTH118, PTH120, PTH123
import os
import sqlite3
from contextlib import closing, suppress

from continuity.events.path_spellings import common_spelling
from continuity.events.project_keys import BY_COMMIT, fingerprint_key, is_folder, latest_holder, path_of, root_of
from continuity.projections.tables.edit_notes import PROJECTOR, VERSION

_PATIENCE_SECONDS = 0.2
_MOST_LAG = 20_000  # events
_READ_FROM = (PROJECTOR, "identity", "turns", "notes")
_TAKING_BACK = ("content_erased", "content_superseded", "turns_abandoned", "turn_corrected")


def open_tables(home: str) -> sqlite3.Connection | None:
    """In a transaction, so that all that is read is of one moment. None until this version has built them."""
    if not os.path.isfile(path := os.path.join(home, "views.db")):
        return None
    db = _connect(path)
    db.execute("BEGIN")
    if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'checkpoints'").fetchone():
        built = db.execute("SELECT version FROM checkpoints WHERE projector = ?", (PROJECTOR,)).fetchone()
        if built == (str(VERSION),):
            return db
    db.close()
    return None


def reached_by(db: sqlite3.Connection) -> tuple[int, str] | None:
    """The position and the hash of the last event that all the tables hold. None while one is being rebuilt."""
    points = {
        name: (at, digest) for name, at, digest in db.execute("SELECT projector, position, hash FROM checkpoints")
    }
    return min(points[name] for name in _READ_FROM) if points.keys() >= set(_READ_FROM) else None


def still_stands(home: str, position: int, digest: str) -> bool:
    """Whether the local log holds that event, and nothing has been taken back since."""
    if not os.path.isfile(path := os.path.join(home, "log.db")):
        return False
    with closing(_connect(path)) as log:
        if log.execute("SELECT hash FROM events WHERE position = ?", (position,)).fetchone() != (digest,):
            return False
        since = log.execute("SELECT type FROM events WHERE position > ? LIMIT ?", (position, _MOST_LAG)).fetchall()
    return len(since) < _MOST_LAG and not any(kind in _TAKING_BACK for (kind,) in since)


def project_keys(db: sqlite3.Connection, session: str, directory: str) -> list[str]:
    """All keys of the session's project, or before its first turn is in, of the directory's. Empty if in doubt."""
    aliases = dict(db.execute("SELECT former, project FROM aliases ORDER BY position"))
    recorded = [key for (key,) in db.execute("SELECT project FROM projects ORDER BY position")]
    firsts: dict[str, str] = {}
    for key in recorded:  # as in `Names`: the checkouts of one root commit, and the spellings of one folder
        same = root_of(key) or (common_spelling(key) if key == path_of(key) and is_folder(key) else key)
        if key not in aliases and (first := firsts.setdefault(same, key)) != key:
            aliases[key] = first

    def current(key: str) -> str:
        while key in aliases:
            key = aliases[key]
        return key

    own = db.execute("SELECT project FROM sessions WHERE session = ? ORDER BY position DESC", (session,)).fetchone()
    found = own[0] if own else _key_at(db, directory, aliases, {*recorded, *aliases})
    return [key for key in dict.fromkeys((*recorded, *aliases)) if current(key) == current(found)] if found else []


def top_of(directory: str) -> str | None:
    """The top of the worktree that holds the directory."""
    while not os.path.exists(os.path.join(directory, ".git")):
        if (above := os.path.dirname(directory)) == directory:
            return None
        directory = above
    return directory


def _key_at(db: sqlite3.Connection, directory: str, aliases: dict[str, str], known: set[str]) -> str | None:
    real = os.path.realpath(directory) if os.path.isdir(directory) else directory
    top = top_of(real) if os.path.isabs(real) else None  # noqa: PTH117
    if top and (ending := _fingerprint_ending(top)):
        fingerprints = [key for key in aliases if key.startswith(BY_COMMIT) and key.endswith(ending)]
        if fingerprints:
            return fingerprints[-1]
    key = latest_holder(top or real, known.__contains__)
    # A folder's key leads to a repository that was there once, which proves nothing of what is there now.
    by_hand = db.execute("SELECT 1 FROM aliases WHERE former = ? AND by_hand", (key,)).fetchone()
    return key if key not in aliases or by_hand or not os.path.isdir(real) else None


def _fingerprint_ending(top: str) -> str | None:
    """The part of the repository's fingerprint that takes no git to tell; see `checkout_at`."""
    with suppress(OSError, ValueError):
        folder = os.path.join(top, ".git")
        if os.path.isfile(folder):  # a worktree's, or a submodule's
            folder = os.path.join(top, _first_line(folder).removeprefix("gitdir: "))
        if os.path.isfile(pointer := os.path.join(folder, "commondir")):
            folder = os.path.join(folder, _first_line(pointer))
        status = os.stat(os.path.join(folder, "description"))
        return fingerprint_key("", f"{status.st_ino} {status.st_ctime_ns}")
    return None


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(8192).strip())


def _connect(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)
    db.execute("PRAGMA query_only = ON")
    return db
