"""Builds OpenClaw's database, with the columns that are read."""

import json
import sqlite3

import zstandard

from continuity.events.times import to_milliseconds
from tests.sources.histories import iso, milliseconds, pi_message

KEY = "agent:main:main"
SCHEMA = """
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, previous_session_id TEXT, reason TEXT,
    created_at INTEGER, spawned_by TEXT);
CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, fork_source_session_id TEXT);
CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB,
    PRIMARY KEY (session_id, seq));
CREATE TABLE session_transcript_cold_archives (session_id TEXT, archive_name TEXT, archive_blob BLOB);
CREATE TABLE session_transcript_archives (session_id TEXT, session_key TEXT, archive_name TEXT, archive_blob BLOB,
    created_at INTEGER);
"""


def new_store(agent_folder):
    path = agent_folder / "agent" / "openclaw-agent.sqlite"
    path.parent.mkdir(parents=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = OFF")
    db.executescript(SCHEMA)
    return path, db


def add_window(db, lines, start=0, key=KEY, previous=None, reason=None, spawned_by=None):
    window = (lines[0]["id"], key, previous, reason, milliseconds(start), spawned_by)
    db.execute("INSERT INTO session_windows VALUES (?, ?, ?, ?, ?, ?)", window)
    add_entries(db, lines[0]["id"], lines)


def add_entries(db, session_id, lines):
    """Every other one is packed."""
    (first,) = db.execute("SELECT count(*) FROM transcript_events WHERE session_id = ?", (session_id,)).fetchone()
    for seq, line in enumerate(lines, first):
        text = json.dumps(line)
        plain, packed = (None, zstandard.compress(text.encode())) if seq % 2 else (text, None)
        row = session_id, seq, plain, to_milliseconds(line["timestamp"]), packed
        db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)


def entry(entry_id, parent, at, text=None, role="user", **fields):
    return {"id": entry_id, "parentId": parent, "timestamp": iso(at)} | (pi_message(role, text) if text else fields)


def rewind(db, lines, session_id, at, target, *later):
    """As the host does it: a new window with all the entries again, and no reason. Returns its lines."""
    header = lines[0] | {"id": session_id, "timestamp": iso(at)}
    copy = [header, *lines[1:], entry(f"leaf-{at}", lines[-1]["id"], at, type="leaf", targetId=target), *later]
    add_window(db, copy, at, previous=lines[0]["id"])
    return copy


def fork(db, lines, session_id, at, key, *later):
    copy = [lines[0] | {"id": session_id, "timestamp": iso(at)}, *lines[1:], *later]
    add_window(db, copy, at, key)
    db.execute("INSERT INTO session_nodes VALUES (?, ?)", (key, lines[0]["id"]))
    return copy


def delete(path, db, lines, at, key=KEY):
    """Returns the file that the session becomes."""
    session_id = lines[0]["id"]
    archive = path.parents[1] / "sessions" / f"{session_id}.jsonl.deleted.{iso(at).replace(':', '-')}.0a.zst"
    archive.parent.mkdir(exist_ok=True)
    archive.write_bytes(zstandard.compress("".join(f"{json.dumps(line)}\n" for line in lines).encode()))
    row = session_id, key, archive.name, archive.read_bytes(), milliseconds(at)
    db.execute("INSERT INTO session_transcript_archives VALUES (?, ?, ?, ?, ?)", row)
    for table in ("session_windows", "transcript_events"):
        db.execute(f"DELETE FROM {table} WHERE session_id = ?", (session_id,))
    db.execute("DELETE FROM session_nodes WHERE session_key = ?", (key,))
    return archive
