import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from tests.sources.histories import (
    followed,
    head,
    iso,
    milliseconds,
    pi_chat,
    pi_message,
    pi_session,
    reasons,
    said,
    texts,
    turns,
    write,
)

KEY = "agent:main:main"
HOUR = 3600
SCHEMA = """
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, previous_session_id TEXT, reason TEXT,
    created_at INTEGER, spawned_by TEXT);
CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB,
    PRIMARY KEY (session_id, seq));
CREATE TABLE session_transcript_cold_archives (session_id TEXT, archive_name TEXT, archive_blob BLOB);
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "agents" / "main" / "sessions"


@pytest.fixture
def store(tmp_path):
    path = tmp_path / "openclaw-agent.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(SCHEMA)
        yield path, db


def index(folder, sessions):
    (folder / "sessions.json").write_text(json.dumps({key: {"sessionId": each} for key, each in sessions.items()}))


def add_window(db, lines, start=0, key=KEY, previous=None, reason=None, spawned_by=None):
    session_id = lines[0]["id"]
    window = (session_id, key, previous, reason, milliseconds(start), spawned_by)
    db.execute("INSERT INTO session_windows VALUES (?, ?, ?, ?, ?, ?)", window)
    for seq, line in enumerate(lines):
        text = json.dumps(line)
        plain, packed = (None, zstandard.compress(text.encode())) if seq % 2 else (text, None)
        db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", (session_id, seq, plain, window[4], packed))


def test_the_hosts_wrapping_is_not_the_persons_words(memory, folder):
    sender = (
        'Sender (untrusted metadata):\n```json\n{"name": "Ines"}\n```\n\n[Mon 2025-03-03 09:00 GMT+1] Order more kelp'
    )
    entries = [
        pi_message("user", "A new session was started via /new or /reset. Greet the user."),
        pi_message("user", sender),
        pi_message("user", "Result of a worker", provenance={"kind": "inter_session"}),
        pi_message("user", "[OpenClaw heartbeat poll]"),
        pi_message("assistant", "HEARTBEAT_OK"),
    ]
    memory.import_paths(write(folder / "p1.jsonl", pi_session(entries)))
    assert said(memory) == [
        ("user", "message", "Order more kelp"),
        ("system", "notice", "Result of a worker"),
        ("system", "heartbeat", "[OpenClaw heartbeat poll]"),
        ("assistant", "heartbeat", "HEARTBEAT_OK"),
    ]
    assert turns(memory)[0].speaker == "Ines"


@pytest.mark.parametrize(("pause", "reason"), [(600, "reset"), (6 * HOUR, "idle")])
def test_an_archive_finds_its_key_through_its_successor(memory, folder, pause, reason):
    write(folder / f"p1.jsonl.reset.{iso(pause).replace(':', '-')}", pi_session(pi_chat("before", "yes")))
    write(folder / "p2.jsonl", pi_session(pi_chat("after"), "p2", pause))
    write(folder / "p3.jsonl", pi_session(pi_chat("in a group"), "p3", 9 * HOUR))
    index(folder, {KEY: "p2", "agent:main:irc:group:7": "p3"})
    memory.import_paths(folder)
    assert reasons(memory) == [(KEY, "initial"), (KEY, reason), ("agent:main:irc:group:7", "initial")]


def test_a_key_that_appears_later_adopts_an_unchanged_session(memory, folder):
    memory.import_paths(write(folder / "p1.jsonl", pi_session(pi_chat("one", "two"))))
    index(folder, {KEY: "p1"})
    memory.import_paths(folder)
    assert (reasons(memory), texts(memory)) == ([(KEY, "initial")], ["one", "two"])


def test_the_store_gives_keys_resets_and_rollovers(memory, store):
    path, db = store
    boundaries = [
        *pi_chat("one"),
        {"type": "reset", "reason": "new"},
        *pi_chat("two"),
        {"type": "reset", "reason": "reset"},
    ]
    add_window(db, pi_session([*boundaries, *pi_chat("three")]))
    add_window(db, pi_session(pi_chat("four"), "p2", 60), 60, previous="p1", reason="recovery")
    add_window(db, pi_session(pi_chat("five"), "p3", 8 * HOUR), 8 * HOUR, previous="p2", reason="rollover")
    assert memory.import_paths(path).skipped == 0
    assert texts(memory) == ["one", "two", "three", "four", "five"]
    assert [(each.family_key, each.reason, each.turns) for each in memory.segments()] == [
        (KEY, "initial", 2),
        (KEY, "reset", 2),
        (KEY, "idle", 1),
    ]


def test_a_reset_whose_predecessor_is_gone_does_not_split_when_read_again(home, memory, store):
    path, db = store
    add_window(db, pi_session(pi_chat("one")), previous="deleted", reason="reset")
    memory.import_paths(path)
    (home / "cursors.db").unlink()
    assert memory.import_paths(path).new == 0


def test_a_rewound_window_repeats_nothing(memory, store):
    path, db = store
    first = pi_session(pi_chat("one", "two", "three", "four"))
    header, own = pi_session([pi_message("user", "three b") | {"id": "r", "parentId": "e2"}], "p2", 60)
    add_window(db, first)
    add_window(db, [header, *first[1:], own], 60, previous="p1", reason="rewind")
    memory.import_paths(path)
    assert (followed(memory), len(texts(memory))) == (["one", "two", "three b"], 5)


def test_subagents_and_timers_are_no_people(memory, store):
    path, db = store
    add_window(db, pi_session(pi_chat("Plan the trip")))
    add_window(db, pi_session(pi_chat("Find trains"), "p2", 30), 30, "agent:main:subagent:9", spawned_by=KEY)
    add_window(db, pi_session(pi_chat("Check the weather"), "p3", 60), 60, "agent:main:cron:4")
    memory.import_paths(path)
    assert [(turn.kind, turn.family) for turn in turns(memory)][:2] == [("message", KEY), ("delegation", KEY)]
    assert (texts(memory, "role = 'user'"), reasons(memory)) == (["Plan the trip"], [(KEY, "initial")])


def test_a_session_moved_from_a_file_to_the_store_to_cold_storage_is_stored_once(memory, store, folder):
    path, db = store
    lines = pi_session(pi_chat("one", "two", "three"))
    memory.import_paths(write(folder / "p1.jsonl", lines[:3]))
    add_window(db, lines[:1])
    rows = "\n".join(json.dumps({"kind": "event", "row": {"event_json": json.dumps(line)}}) for line in lines)
    db.execute("DELETE FROM transcript_events")
    db.execute(
        "INSERT INTO session_transcript_cold_archives VALUES ('p1', 'a', ?)", (zstandard.compress(rows.encode()),)
    )
    memory.import_paths(path)
    assert (texts(memory), reasons(memory)) == (["one", "two", "three"], [(KEY, "initial")])


def test_a_live_store_yields_its_new_rows_and_names_a_damaged_one(memory, store):
    path, db = store
    add_window(db, pi_session(pi_chat("one")))
    memory.import_paths(path)
    add_window(db, pi_session(pi_chat("two", "lost", "three"), "p2", 60), 60)
    db.execute("UPDATE transcript_events SET event_json = '{' WHERE session_id = 'p2' AND seq = 2")
    report = memory.import_paths(path)
    assert (report.new, report.known, report.skipped) == (2, 1, 1)
    assert "session p2, event 2: not valid JSON" in report.warnings[0]
    position = head(memory)
    memory.import_paths(path)
    assert head(memory) == position
