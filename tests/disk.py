"""Reads and alters a home as someone with the disk would."""

import sqlite3
import subprocess
import sys
from contextlib import closing

_SEARCH = """
import pathlib, sys
needle = bytes.fromhex(sys.argv[2])
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*")):
    if path.is_file() and needle in path.name.encode().lower() + path.read_bytes().lower():
        print(path.relative_to(sys.argv[1]).as_posix())
"""


def files_holding(home, needle):
    """Search from another process, since closing a file here would drop this process's SQLite locks on it."""
    wanted = (needle.encode() if isinstance(needle, str) else needle).lower()
    command = [sys.executable, "-S", "-c", _SEARCH, str(home), wanted.hex()]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def tamper(path, script):
    with closing(sqlite3.connect(path)) as db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {trigger}")
        db.executescript(script)
