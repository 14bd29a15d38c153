import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from continuity import Continuity, ContinuityError
from continuity.events.migrations import latest_format
from tests.disk import tamper


@pytest.fixture
def head(home):
    """Positions 3 to 6 are turns, 7 is a handoff, and 8 erases a word of 6."""
    with Continuity(home) as memory:
        for word in ("one", "two", "three", "four"):
            memory.record_turn("s", "user", f"turn {word}", embedding=[1.0, 2.0])
        memory.save_handoff("## WORK\nnotes")
        memory.forget("four")
        return memory.verify().head


def verified(home, *arguments, **options):
    with Continuity(home) as memory:
        return memory.verify(*arguments, **options)


@pytest.mark.parametrize(
    ("script", "position"),
    [
        ("UPDATE events SET occurred_at = 1 WHERE position IN (4, 6)", 4),
        ("UPDATE events SET facts = x'ff' WHERE position = 4", 4),
        ("UPDATE events SET type = 'from_the_future' WHERE position = 4", 4),
        ("DELETE FROM events WHERE position = 5", 5),
        ("UPDATE bodies SET content = replace(content, 'two', 'owt')", 4),
        ("UPDATE bodies SET content = CAST(x'ff' AS TEXT) WHERE position = 5", 5),
        ("UPDATE bodies SET vectors = NULL WHERE position = 3", 3),
        ("DELETE FROM bodies WHERE position = 7", 7),
        ("UPDATE bodies SET content = replace(content, '[forgotten]', 'four')", 6),
        ("INSERT INTO bodies VALUES (1, x'00', '{}', NULL)", 1),
        ("UPDATE events SET facts = '{\"bodies\": {}}' WHERE position = 8", 8),
    ],
)
def test_the_first_bad_position_is_named(home, head, script, position):
    tamper(home / "log.db", script)
    result = verified(home)
    assert (result.ok, result.bad_position) == (False, position)
    assert f"position {position}" in result.problems[0]


def test_a_page_that_the_disk_spoiled_is_named_by_its_first_event(home):
    with Continuity(home) as memory:
        memory.record_turns(
            {"session_id": "s", "role": "user", "content": "x", "turn_id": f"no{n}."} for n in range(90)
        )
    pages = bytearray((home / "log.db").read_bytes())
    start = pages.index(b'"no45."') // 4096 * 4096
    pages[start : start + 4096] = bytes(4096)
    (home / "log.db").write_bytes(pages)
    assert 25 < verified(home).bad_position <= 48


def test_a_head_printed_earlier_holds_as_the_log_grows(home, head):
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "later")
        memory.forget("one")
        assert memory.verify(head).ok and memory.verify(head[:16].upper()).ok
        with pytest.raises(ContinuityError, match="expected the hash"):
            memory.verify("")


def test_a_head_printed_earlier_shows_a_shortened_log(home, head, tmp_path):
    shutil.copy(home / "log.db", tmp_path / "earlier.db")
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "later")
        later = memory.verify().head
    shutil.copy(tmp_path / "earlier.db", home / "log.db")
    assert verified(home).ok
    assert "shortened or rewritten" in verified(home, later).problems[0]


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda home: tamper(home / "views.db", "UPDATE turns SET content = 'x'"), "turns differs"),
        (lambda home: next(home.rglob("HANDOFF_*")).write_text("edited"), "HANDOFF_S1.md differs"),
        (lambda home: tamper(home / "log.db", "DELETE FROM heads WHERE key LIKE 'Family%'"), "head rows"),
    ],
)
def test_what_differs_from_the_events_is_reported_and_can_be_repaired(home, head, damage, problem):
    damage(home)
    assert problem in verified(home).problems[0]
    assert verified(home, repair=True).ok
    assert verified(home).ok and verified(home).head == head


def test_the_command_prints_the_head_or_fails_in_one_line(home, head, cli):
    assert head in cli("verify").stdout
    tamper(home / "log.db", "DELETE FROM bodies WHERE position = 4")
    failed = cli("verify", "--json", status=1)
    assert json.loads(failed.stdout)["bad_position"] == 4
    assert failed.stderr.count("\n") == 1 and "position 4" in failed.stderr


def test_a_store_of_a_newer_format_is_refused_and_left_as_it_is(home, head):
    tamper(home / "log.db", f"PRAGMA user_version = {latest_format() + 1}")
    before = (home / "log.db").read_bytes()
    with pytest.raises(ContinuityError, match="upgrade"):
        Continuity(home)
    assert (home / "log.db").read_bytes() == before


@pytest.mark.parametrize("newer", [{"type": "from_the_future"}, {"version": 99}])
def test_a_newer_event_anywhere_in_the_log_stops_writes_and_reads(home, head, monkeypatch, newer):
    with monkeypatch.context() as future:
        for name, value in newer.items():
            future.setattr(f"continuity.events.types.EntityActivated.{name}", value)
        writer = Continuity(home)
        writer.set_entity("new")
        writer.record_turn("s", "user", "so that it is not the last")
        writer._store.close()
    with Continuity(home) as memory:
        for attempt in (lambda: memory.record_turn("s", "user", "x"), lambda: memory.forget("one"), memory.segments):
            with pytest.raises(ContinuityError, match="newer Continuity; upgrade"):
                attempt()


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE heads SET state = '[null,null]' WHERE key = 'LogHead:'",
        "REPLACE INTO meta VALUES ('heads_version', 'x')",
    ],
)
def test_damaged_bookkeeping_is_folded_anew_on_opening(home, damage):
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "Hello.", session_key="chat")
    with closing(sqlite3.connect(home / "log.db")) as db, db:
        db.execute(damage)
    with Continuity(home) as memory:
        assert memory.record_turn("s", "user", "Again.").family_key == "chat"
        assert memory.verify().ok
