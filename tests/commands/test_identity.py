"""Identity as a store shows it. The rules themselves are in `test_identity_decider.py`."""

from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from continuity import Continuity, ContinuityError

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def say(memory, session, at=None, key="chat", content="hello", **fields):
    return memory.record_turn(session, "user", content, session_key=key, timestamp=at, **fields)


def shape(memory, **scope):
    return [(each.reason, each.active, each.turns) for each in memory.segments(**scope)]


def test_new_runtime_ids_split_nothing_and_a_rollover_keeps_last_nights_work(memory):
    for hour, session in enumerate("abc"):
        say(memory, session, f"2026-03-03T0{hour + 1}:30Z", content=f"Port the {session} importer to streaming")
    morning = say(memory, "c", "2026-03-03T04:10Z", content="Good morning")

    night, day = memory.segments()
    assert (night.session_ids, night.active, day.reason, day.active) == (["a", "b", "c"], False, "daily", True)
    assert night.family_key == day.family_key == morning.family_key == "chat"
    assert "Port the a importer to streaming" in memory.restore(family="chat").text


def test_the_clock_splits_and_a_changed_timeout_rewrites_nothing(home):
    with freeze_time(NOON) as clock, Continuity(home) as memory:
        say(memory, "s")
        clock.tick(timedelta(hours=5))
        say(memory, "s")
    with Continuity(home, idle_minutes=0, daily_hour=-1) as memory:
        say(memory, "s", NOON + timedelta(days=30))
        memory.replay()
        assert shape(memory) == [("initial", False, 1), ("idle", True, 2)]


def test_the_daily_hour_and_the_zone_are_settings(home):
    with Continuity(home, timezone="Europe/Berlin", daily_hour=2) as memory:
        say(memory, "s", "2026-03-02T00:59Z")
        say(memory, "s", "2026-03-02T01:00Z")
        assert shape(memory) == [("initial", False, 1), ("daily", True, 1)]


def test_without_a_setting_the_zone_is_the_machines(cli, monkeypatch):
    monkeypatch.delenv("CONTINUITY_TIMEZONE")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    line = '{"session_id": "s", "role": "user", "content": "hi", "timestamp": "2026-03-02T%s:00Z"}\n'
    cli("record", stdin=line % "18:50" + line % "19:10")
    assert "daily" in cli("segments").stdout


@pytest.mark.parametrize("reason", ["reset", "idle", "daily"])
def test_a_runtime_splits_at_once_and_only_once_per_request(memory, reason):
    before = say(memory, "s")
    split = memory.split("chat", reason, request_id="r1")
    assert shape(memory) == [("initial", False, 1), (reason, True, 0)]
    assert memory.split("chat", reason, request_id="r1").duplicate
    assert say(memory, "s").segment_key == split.segment_key != before.segment_key


def test_an_unknown_reason_is_refused(memory):
    with pytest.raises(ContinuityError, match=r"reason.*'reset', 'idle' or 'daily'"):
        memory.split("chat", "new")


def test_a_session_change_and_a_compaction_split_nothing(memory):
    first = say(memory, "a")
    assert not memory.change_session("chat", "b").duplicate
    assert memory.change_session("chat", "b").duplicate
    assert memory.record_compaction("b", "so far so good").segment_key == first.segment_key
    assert say(memory, "b", key=None).family_key == "chat"
    assert [each.session_ids for each in memory.segments()] == [["a", "b"]]


def test_a_keyless_session_is_adopted_without_duplicates(memory):
    alone = say(memory, "s", key=None, turn_id="1")
    again = say(memory, "s", turn_id="1")
    later = say(memory, "s", turn_id="2")

    assert again.duplicate and again.family_key == "chat"
    assert later.segment_key == alone.segment_key
    assert [(each.family_key, each.turns) for each in memory.segments()] == [("chat", 2)]
    assert [each.family_key for each in memory.segments(as_of=alone.position)] == [alone.family_key]


def test_adoption_into_a_known_family_leaves_its_segment_active(memory):
    keyed = say(memory, "a")
    say(memory, "b", key=None)
    memory.change_session("chat", "b")
    assert say(memory, "b", key=None).segment_key == keyed.segment_key
    assert shape(memory, family="chat") == [("initial", True, 2), ("initial", False, 1)]


def test_odd_timestamps_keep_log_order_and_split_nothing(memory):
    for index, at in enumerate([NOON] * 5 + [NOON - timedelta(hours=1), "2099-01-01T00:00Z"]):
        say(memory, "s", at, content=f"beacon {index}")
    say(memory, "t", NOON + timedelta(days=1), key="other", content="Tomorrow's work")

    turns = memory.log(type="turn_recorded", family="chat")
    assert [each.summary[-1] for each in turns] == list("0123456")
    assert {each.occurred_at for each in turns} == {NOON}
    assert shape(memory, family="chat") == [("initial", True, 7)]
    assert memory.restore().sections[0].text.startswith('User: "Tomorrow')


def test_older_history_forms_closed_segments(memory):
    say(memory, "today", content="Tune the cache")
    say(memory, "january", "2026-01-10T10:00Z", content="Sketch the schema")
    say(memory, "january", "2026-01-10T19:00Z", content="Name the tables")

    assert shape(memory) == [("backfill", False, 1), ("idle", False, 1), ("initial", True, 1)]
    assert "LATEST" in memory.restore().text.split("Tune the cache")[0].rsplit("##")[-1]
    february = memory.restore(as_of="2026-02-01").text
    assert "Name the tables" in february and "Tune the cache" not in february
    assert shape(memory, as_of="2026-02-01") == [("backfill", False, 1), ("idle", True, 1)]


def test_a_write_with_no_project_goes_to_its_familys(memory):
    memory.change_session("chat", "s")
    say(memory, "s", project="atlas")
    say(memory, "s")
    say(memory, "lone", key=None)
    assert memory.save_handoff("A note", family="chat").project == "atlas"
    assert [(each.project, each.turns) for each in memory.segments()] == [("atlas", 2), ("default", 1)]
    assert len(memory.segments(project="atlas")) == 1


def test_work_after_an_undated_split_is_the_latest_now_and_as_of_then(memory):
    say(memory, "s", NOON, content="old")
    memory.split("chat")
    say(memory, "s", NOON + timedelta(minutes=5), content="penguin")
    say(memory, "s", NOON + timedelta(days=1), content="giraffe")

    assert [each.reason for each in memory.segments()] == ["initial", "reset", "idle"]
    assert memory.restore().sections[-2].text.splitlines()[-1].startswith('User: "giraffe')
    then = memory.restore(as_of=NOON + timedelta(hours=1)).text
    assert "penguin" in then and '"old"' not in then


def test_an_undated_session_change_splits_nothing_among_dated_turns(memory):
    memory.change_session("chat", "a")
    say(memory, "a", NOON)
    memory.change_session("chat", "b")
    say(memory, "b", NOON + timedelta(minutes=5))
    latest = say(memory, "b", NOON + timedelta(days=1))
    say(memory, "older", NOON - timedelta(days=30))

    assert shape(memory) == [("backfill", False, 1), ("initial", False, 2), ("idle", True, 1)]
    assert memory.resume("b").segment_key == latest.segment_key
    assert memory.segments(as_of=NOON + timedelta(hours=1))[-1].session_ids == ["a", "b"]


def test_an_undated_adoption_holds_as_of_the_turns_that_follow_it(memory):
    memory.change_session("chat", "first")
    say(memory, "s", NOON, key=None, project="atlas")
    memory.change_session("chat", "s")
    say(memory, "s", NOON + timedelta(days=1), key=None)
    then = memory.segments(as_of=NOON + timedelta(days=2))
    assert [(each.family_key, each.project, each.active) for each in then] == [
        ("chat", "atlas", False),
        ("chat", "atlas", True),
    ]


def test_a_time_without_an_offset_is_in_the_zone_that_is_set(home):
    with Continuity(home, timezone="America/New_York") as memory:
        say(memory, "s", "2026-03-02T07:00")
        memory.record_turns([{"session_id": "t", "role": "user", "content": "x", "timestamp": "2026-03-02T07:00"}])
        assert [each.opened_at for each in memory.segments()] == [NOON, NOON]
