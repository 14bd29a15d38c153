"""A runtime session's lattice goes on across the splits that the clock makes."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from continuity import Continuity
from continuity.api.door_access import DoorAccess

MORNING = datetime(2026, 1, 5, 9, tzinfo=UTC)


def say(memory, content, hours, session="s", vector=(1, 0), key="tab", **fields):
    at = MORNING + timedelta(hours=hours)
    return memory.record_turn(
        session, "user", content, session_key=key, turn_id=content, timestamp=at, embedding=vector, **fields
    )


def ids(resumed):
    return [node.id for node in resumed.lattice.nodes]


def edges(resumed):
    return {(edge.from_, edge.to, edge.type) for edge in resumed.lattice.edges}


def lattice_files(memory, home):
    memory.flush()
    paths = (home / "lattices" / f"{segment.segment_key}.lattice.json" for segment in memory.segments())
    return [json.loads(path.read_bytes()) for path in paths]


@pytest.mark.parametrize("analysed_between", [True, False])
@pytest.mark.parametrize(("settings", "reason"), [({"daily_hour": -1}, "idle"), ({"idle_minutes": 0}, "daily")])
def test_edges_cross_the_split(home, settings, reason, analysed_between):
    with Continuity(home, **settings) as memory:
        first = say(memory, "write parse_row", 0)
        say(memory, "lunch", 0, vector=(0, 1))
        if analysed_between:
            memory.analyze()
        last = say(memory, "parse_row again", 24)
        memory.analyze()
        resumed = memory.resume("s")
        assert [segment.reason for segment in memory.segments()] == ["initial", reason]
        assert ids(memory.resume("s", as_of=first.position)) == ["write parse_row"]
        assert ids(memory.resume(last.segment_key)) == ["parse_row again"]
        assert memory.resume("tab") == resumed
    assert ids(resumed) == ["write parse_row", "lunch", "parse_row again"] and resumed.segment_key == last.segment_key
    assert edges(resumed) >= {
        ("lunch", "parse_row again", "temporal"),
        ("parse_row again", "write parse_row", "semantic_similarity"),
        ("parse_row again", "write parse_row", "conversation_reference"),
    }


def test_a_reset_a_new_runtime_session_and_another_key_each_begin_anew(memory):
    say(memory, "one", 0)
    say(memory, "two", 24, "fresh")
    assert (ids(memory.resume("s")), ids(memory.resume("fresh"))) == (["one"], ["two"])
    memory.split("tab", "reset", timestamp=MORNING + timedelta(hours=25))
    say(memory, "three", 25, "other")
    say(memory, "four", 48, "fresh")
    assert ids(memory.resume("fresh")) == ["four"]
    say(memory, "five", 49, "theirs", key="another tab")
    say(memory, "six", 72, "fresh", key="another tab")
    assert ids(memory.resume("another tab")) == ["six"]


def test_a_session_that_gains_its_key_keeps_its_lattice(memory):
    say(memory, "one", 0, key=None)
    say(memory, "two", 24)
    assert ids(memory.resume("s")) == ["one", "two"]


def test_a_named_project_keeps_out_the_days_spent_in_another(memory):
    say(memory, "one", 0, project="old")
    say(memory, "two", 24, project="new")
    assert ids(memory.resume("s", project="new")) == ["two"]


def test_the_latest_file_holds_the_whole_lattice_and_a_replay_agrees(home, memory):
    for day in range(3):
        say(memory, f"day {day} of parse_row", 24 * day)
        memory.flush()
    memory.analyze()
    files = lattice_files(memory, home)
    assert [len(each["nodes"]) for each in files] == [1, 1, 3]
    assert files[-1] == memory.resume("s").lattice.model_dump(exclude_none=True)
    memory.replay()
    assert lattice_files(memory, home) == files


def test_a_compaction_counts_and_covers_both_sides(memory):
    say(memory, "the evening before", 0)
    before = memory.resume("s").tokens
    say(memory, "the morning after", 24)
    assert memory.resume("s").tokens > before
    done = memory.compact("s")
    assert done.original_turn_count == 2 and done.text.index("evening") < done.text.index("morning")


def test_sigma_gets_one_session_with_every_turn_in_an_overlay(tmp_path, memory):
    say(memory, "write parse_row", 0)
    say(memory, "parse_row again", 24)
    memory.analyze()
    DoorAccess(memory).export_sigma(tmp_path / "sigma", None)
    assert [path.name for path in (tmp_path / "sigma").rglob("*.lattice.json")] == ["s.lattice.json"]
    assert (tmp_path / "sigma/overlays/conversation-structural/s.yaml").read_text().count("turn_id") == 2
    with Continuity(tmp_path / "other") as other:
        other.import_paths([tmp_path / "sigma"])
        assert edges(other.resume("s")) == edges(memory.resume("s"))


def test_an_export_replaces_the_sessions_that_have_since_become_one(tmp_path, memory):
    say(memory, "one", 0)
    say(memory, "two", 24, "fresh")
    assert DoorAccess(memory).export_sigma(tmp_path / "sigma", None) == 2
    say(memory, "three", 24)
    assert DoorAccess(memory).export_sigma(tmp_path / "sigma", None) == 1
    assert {path.name for path in (tmp_path / "sigma").iterdir()} == {"s.lattice.json", "s.state.json"}
