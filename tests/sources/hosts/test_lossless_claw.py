import sqlite3
import time
from contextlib import closing

import pytest

from tests.sources.histories import events, iso, milliseconds, pi_chat, pi_session, reasons, texts, turns, write

KEY = "agent:main:main"
OLDEST_SCHEMA = """
CREATE TABLE conversations (conversation_id INTEGER PRIMARY KEY, session_id TEXT, created_at TEXT);
CREATE TABLE messages (message_id INTEGER PRIMARY KEY, conversation_id INTEGER, seq INTEGER, role TEXT, content TEXT,
    created_at TEXT);
"""
MIGRATION = """
ALTER TABLE conversations ADD session_key TEXT;
ALTER TABLE conversations ADD archive_cause TEXT;
ALTER TABLE messages ADD transcript_entry_id TEXT;
CREATE TABLE message_parts (message_id INTEGER, session_id TEXT, ordinal INTEGER, part_type TEXT, text_content TEXT,
    tool_call_id TEXT, tool_name TEXT, tool_input TEXT, tool_output TEXT, metadata TEXT);
CREATE TABLE summaries (summary_id TEXT, conversation_id INTEGER, kind TEXT, content TEXT, created_at TEXT);
"""


class Database:
    def __init__(self, path):
        self.path = path
        self.run(OLDEST_SCHEMA)

    def run(self, script):
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(script)

    def insert(self, table, at=None, **row):
        if at is not None:
            row["created_at"] = iso(at)[:19].replace("T", " ")
        with closing(sqlite3.connect(self.path)) as db, db:
            sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            return db.execute(sql, list(row.values())).lastrowid

    def conversation(self, session_id, at, *lines, **row):
        number = self.insert("conversations", at, session_id=session_id, **row)
        for seq, line in enumerate(lines, 1):
            self.insert("messages", at + seq, conversation_id=number, seq=seq, role="user", content=line)
        return number


@pytest.fixture
def lcm(tmp_path):
    (tmp_path / "state").mkdir()
    return Database(tmp_path / "state" / "lcm.db")


def test_each_conversation_of_a_key_is_a_segment(memory, lcm):
    lcm.run(MIGRATION)
    lcm.conversation("a", 0, "one", session_key=KEY, archive_cause="manual-reset")
    lcm.conversation("b", 60, "two", session_key=KEY, archive_cause="session-end")
    lcm.conversation("c", 120, "three", session_key=KEY)
    memory.import_paths(lcm.path)
    assert reasons(memory) == [(KEY, "initial"), (KEY, "reset"), (KEY, "idle")]
    assert [segment.turns for segment in memory.segments()] == [1, 1, 1]


def test_a_runtime_id_that_changes_in_place_repeats_and_splits_nothing(memory, lcm):
    lcm.run(MIGRATION)
    lcm.conversation("a", 0, "one", session_key=KEY, archive_cause="manual-reset")
    number = lcm.conversation("b", 60, "two", session_key=KEY)
    lcm.run("UPDATE messages SET transcript_entry_id = 'e' || message_id")
    memory.import_paths(lcm.path)
    lcm.run("UPDATE conversations SET session_id = 'c' WHERE session_id = 'b'")
    lcm.insert("messages", 90, conversation_id=number, seq=2, role="user", content="three")
    memory.import_paths(lcm.path)
    assert (texts(memory), reasons(memory)) == (["one", "two", "three"], [(KEY, "initial"), (KEY, "reset")])


def test_legacy_rows_are_backfilled_into_the_family_without_duplicates(memory, lcm):
    lcm.conversation("a", 0, "ok", "ok")
    memory.import_paths(lcm.path)
    lcm.run(MIGRATION)
    lcm.conversation("a", 60, "later", session_key=KEY)
    memory.import_paths(lcm.path)
    assert texts(memory) == ["ok", "ok", "later"]
    assert {family for family, _ in reasons(memory)} == {KEY}


def test_parts_give_calls_and_results_and_summaries_give_compactions(memory, lcm):
    lcm.run(MIGRATION)
    number = lcm.conversation("a", 0, "Build it")
    reply = lcm.insert("messages", 2, conversation_id=number, seq=2, role="assistant", content="musing Building.")
    lcm.insert("message_parts", message_id=reply, ordinal=0, part_type="reasoning", text_content="musing")
    lcm.insert("message_parts", message_id=reply, ordinal=1, part_type="text", text_content="Building.")
    call = {"tool_call_id": "c", "tool_name": "exec", "tool_input": '{"command": "make"}'}
    lcm.insert("message_parts", message_id=reply, ordinal=2, part_type="tool", **call)
    result = lcm.insert("messages", 3, conversation_id=number, seq=3, role="tool", content="no rule")
    lcm.insert(
        "message_parts", message_id=result, ordinal=0, part_type="text", metadata='{"toolCallId": "c", "isError": true}'
    )
    lcm.insert("summaries", 4, summary_id="s", conversation_id=number, kind="leaf", content="So far.")
    memory.import_paths(lcm.path)
    [tool] = turns(memory)[1].tools
    assert (texts(memory), tool.input, tool.output, tool.error) == (
        ["Build it", "Building."],
        {"command": "make"},
        "no rule",
        True,
    )
    assert len(events(memory, "context_compacted")) == 1


@pytest.mark.parametrize("has_entry_ids", [False, True])
def test_what_openclaws_own_file_holds_is_stored_once(memory, lcm, has_entry_ids):
    lcm.run(MIGRATION)
    lcm.conversation("p1", 0, "one", "two", session_key=KEY)
    if has_entry_ids:
        lcm.run("UPDATE messages SET transcript_entry_id = 'e' || seq")
    write(lcm.path.parent / "agents" / "main" / "sessions" / "p1.jsonl", pi_session(pi_chat("one", "two")))
    memory.import_paths(lcm.path.parent)
    assert texts(memory) == ["one", "two"]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed here")
def test_times_are_utc_whatever_the_machines_zone(memory, lcm, monkeypatch):
    lcm.conversation("a", 0, "one")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        memory.import_paths(lcm.path)
    time.tzset()
    assert turns(memory)[0].time == milliseconds(1)


def test_the_database_is_left_exactly_as_it_was(memory, lcm):
    lcm.run("PRAGMA journal_mode = WAL")
    lcm.conversation("a", 0, "one")
    before = lcm.path.read_bytes()
    assert memory.import_paths(lcm.path).new == 1
    assert (lcm.path.read_bytes(), list(lcm.path.parent.iterdir())) == (before, [lcm.path])
