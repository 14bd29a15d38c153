import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from continuity import Continuity
from tests.sources.histories import DIRECTORY, milliseconds, reasons, texts, turns

TABLES = """
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
"""


class Database:
    def __init__(self, db):
        self.db, self._ticks = db, count(1)

    def session(self, name, at=0, parent=None, directory=DIRECTORY):
        self.db.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (name, parent, directory, milliseconds(at)))

    def message(self, session, at, role, *parts, **fields):
        """A second message of that session and time replaces the first."""
        name, time = f"msg_{session}_{at}", milliseconds(at)
        data = {"role": role, "time": {"created": time, "completed": time}} | fields
        self.db.execute(
            "REPLACE INTO message VALUES (?, ?, ?, ?, ?)", (name, session, time, next(self._ticks), json.dumps(data))
        )
        for number, part in enumerate(parts):
            part = json.dumps({"type": "text", "text": part} if isinstance(part, str) else part)
            self.db.execute(
                "REPLACE INTO part VALUES (?, ?, ?, ?, ?)", (f"{name}_{number}", name, session, next(self._ticks), part)
            )

    def chat(self, session, *lines, start=1):
        for number, line in enumerate(lines):
            self.message(session, start + number, ("user", "assistant")[number % 2], line)


@pytest.fixture
def host():
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(TABLES)
        host = Database(db)
        host.session("a")
        yield host


def tool(name, arguments, status, call_id="c", began=2, ended=3, **state):
    times = {"start": milliseconds(began)} | ({"end": milliseconds(ended)} if status != "running" else {})
    return {
        "type": "tool",
        "tool": name,
        "callID": call_id,
        "state": {"status": status, "input": arguments, "time": times, **state},
    }


def bash(status, **state):
    return tool("bash", {"command": "pytest"}, status, **state)


def restored(memory, session="a"):
    assert not memory.import_paths().warnings
    return memory.restore(family=session, after="compaction").text


def test_only_what_was_typed_is_the_persons(host, memory):
    host.message("a", 1, "user", "Read @notes.md", {"type": "text", "text": "Never ship.", "synthetic": True})
    host.message(
        "a", 2, "user", {"type": "text", "text": "The following tool was executed by the user", "synthetic": True}
    )
    host.message("a", 3, "assistant", bash("completed", output="walnut"))
    host.message("a", 4, "user", {"type": "compaction"})
    host.message("a", 5, "assistant", "So far: tides.", summary=True, finish="stop")
    host.session("b", 6, parent="a")
    host.message("b", 6, "user", "Count the tides.")
    memory.import_paths()
    assert [(turn.role, turn.kind, turn.content, turn.session) for turn in turns(memory)] == [
        ("user", "message", "Read @notes.md", "a"),
        ("user", "command", "! pytest", "a"),
        ("system", "delegation", "Count the tides.", "a"),
    ]
    assert [each.summary for each in memory.compactions("a")] == ["So far: tides."]


@pytest.mark.parametrize(
    ("ended", "told"),
    [
        (bash("completed", output="ok", metadata={"exit": 0}), "`pytest` passed"),
        (bash("completed", output="boom", metadata={"exit": 1}), '`pytest` failed: "boom"'),
        (bash("completed", output="User aborted the command", metadata={"exit": None}), "outcome unknown"),
        (bash("error", error="Tool execution aborted"), "was stopped"),
        (bash("error", error="The user has specified a rule which prevents you"), "did not run"),
        (
            bash("error", error="The user rejected permission to use it with the following feedback: Use tox."),
            "Use tox.",
        ),
        (
            tool(
                "question", {"questions": [{"question": "Which port?"}]}, "completed", metadata={"answers": [["Brest"]]}
            ),
            "Brest",
        ),
    ],
)
def test_a_call_has_its_true_outcome(host, memory, ended, told):
    host.message("a", 1, "user", "Mend the tides.")
    host.message("a", 2, "assistant", ended)
    text = restored(memory)
    assert told in text
    assert ("passed" in text) == ("passed" in told)


def test_a_reply_that_is_read_while_it_grows_ends_whole(host, memory):
    host.message("a", 1, "user", "Mend the tides.")
    first, second = (
        tool("read", {"filePath": name}, "completed", name, ended=at, output=name) for name, at in (("x", 9), ("y", 4))
    )
    words = {"type": "text", "text": "Both are read.", "time": {"start": milliseconds(10), "end": milliseconds(11)}}
    unfinished = words | {"text": "Bo", "time": {"start": milliseconds(10)}}
    for parts in (
        [tool("read", {"filePath": "x"}, "running", "x"), second],
        [first, second, unfinished],
        [first, second, words],
    ):
        host.message("a", 2, "assistant", *parts, time={})
        memory.import_paths()
    reply = turns(memory)[-1]
    assert (reply.content, [each.output for each in reply.tools]) == ("Both are read.", ["x", "y"])


def test_what_an_undo_deleted_is_abandoned_once_the_talk_goes_on(host, memory):
    host.chat("a", "Mend the tides.", "Mended.", *["Drop the table.", "Dropped."] * 12)
    memory.import_paths()
    host.db.execute("DELETE FROM message WHERE time_created >= ?", (milliseconds(3),))
    assert "Drop the table." in restored(memory)  # an older copy of the file would look the same
    host.chat("a", "Keep the table.", start=99)
    memory.import_paths()
    assert [turn.content for turn in memory.turns("a")] == ["Mend the tides.", "Mended.", "Keep the table."]


def test_a_forks_copies_are_stored_once_and_bring_back_nothing_forgotten(host, memory):
    host.chat("a", "Mend the walnut tides.", "Mended.")
    memory.import_paths()
    memory.forget("walnut")
    host.db.executescript("DELETE FROM session; DELETE FROM message")
    host.session("fork", 5)
    host.chat("fork", "Mend the walnut tides.", "Mended.")
    host.chat("fork", "Try the moon.", start=6)
    assert "Mend the [forgotten] tides." in restored(memory, "fork")
    assert texts(memory) == ["Mend the [forgotten] tides.", "Mended.", "Try the moon."]
    assert reasons(memory) == [("session:a", "initial"), ("session:fork", "fork")]


def test_two_sessions_that_speak_in_one_millisecond_keep_their_own_turns(host, memory):
    host.session("b")
    host.chat("a", "Mend the tides.")
    host.chat("b", "Paint the shed.")
    memory.import_paths()
    host.chat("b", "Paint the shed.", "Painted.")
    memory.import_paths()
    assert [(turn.session, turn.content) for turn in turns(memory)] == [
        ("a", "Mend the tides."),
        ("b", "Paint the shed."),
        ("b", "Painted."),
    ]


def test_an_excluded_folders_sessions_are_passed_over(host, home, memory):
    host.session("b", directory="/gone/payroll")
    host.chat("a", "Mend the tides.")
    host.chat("b", "Raise the wages.", start=5)
    with Continuity(home, excluded_projects=["/gone/payroll"]) as careful:
        careful.import_paths()
    assert texts(memory) == ["Mend the tides."]


def test_a_broken_row_is_reported_and_costs_no_other(host, memory):
    host.chat("a", "Mend the tides.", "Mended.", "Thanks.")
    host.db.execute("UPDATE part SET data = '{' WHERE message_id = 'msg_a_2'")
    report = memory.import_paths()
    assert (report.skipped, texts(memory)) == (1, ["Mend the tides.", "Thanks."])
    assert "msg_a_2" in report.warnings[0]
