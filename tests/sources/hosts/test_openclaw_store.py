import json
from contextlib import closing

import pytest
import zstandard

from continuity.sources.hosts.pi.reader import Entries
from tests.sources.histories import (
    events,
    followed,
    head,
    pi_chat,
    pi_message,
    pi_session,
    reasons,
    texts,
    turns,
    write,
)
from tests.sources.openclaw_store import KEY, add_entries, add_window, delete, entry, fork, new_store, rewind

HOUR = 3600
FORK = "agent:main:dashboard:7"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "agents" / "main" / "sessions"


@pytest.fixture
def store(folder):
    path, db = new_store(folder.parent)
    with closing(db):
        yield path, db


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


@pytest.mark.parametrize("reason", ["reset", "idle", "daily"])
def test_a_split_has_the_hosts_own_reason(memory, store, reason):
    path, db = store
    add_window(db, pi_session([*pi_chat("one"), {"type": "reset", "reason": reason}, *pi_chat("two")]))
    memory.import_paths(path)
    assert reasons(memory) == [(KEY, "initial"), (KEY, reason)]


def rewound_and_forked(db):
    marks = [{"type": "reset", "reason": "reset"}, {"type": "compaction", "summary": "So far."}]
    first = pi_session([*pi_chat("old"), *marks, *pi_chat("one", "two", "three", "four")])
    add_window(db, first)
    second = rewind(db, first, "p2", 60, "e5", entry("b", "e5", 61, "three b"))
    return first, second, fork(db, [second[0], *first[1:6]], "p3", 120, FORK, entry("f", "e5", 121, "elsewhere"))


@pytest.mark.parametrize("deleted", [(), (0, 1), (2,), (0, 1, 2)])
def test_a_rewind_and_a_fork_repeat_nothing_whichever_is_deleted(memory, store, folder, deleted):
    path, db = store
    windows = rewound_and_forked(db)
    for number in deleted:
        delete(path, db, windows[number], 600, FORK if number == 2 else KEY)
    assert memory.import_paths(folder.parent).warnings == ()
    assert texts(memory) == ["old", "one", "two", "three", "four", "three b", "elsewhere"]
    assert followed(memory) == ["old", "one", "two", "three b", "elsewhere"]
    assert reasons(memory) == [(KEY, "initial"), (KEY, "reset"), (FORK, "fork")]
    assert len(events(memory, "context_compacted")) == 1


def test_a_rewind_counts_before_the_next_prompt_and_a_reset_right_after_it_too(memory, store):
    path, db = store
    add_window(db, first := pi_session(pi_chat("one", "two")))
    rewind(db, first, "p2", 60, None, entry("r", None, 61, type="reset", reason="reset"))
    memory.import_paths(path)
    assert (followed(memory), reasons(memory)) == ([], [(KEY, "initial"), (KEY, "reset")])


def test_a_rewind_does_not_bring_back_what_was_forgotten(memory, store):
    path, db = store
    add_window(db, first := pi_session(pi_chat("The safe is in the loft.", "Noted.", "three")))
    memory.import_paths(path)
    memory.forget(family=KEY)
    rewind(db, first, "p2", 60, "e2", entry("b", "e2", 61, "three b"))
    memory.import_paths(path)
    assert list(filter(None, texts(memory))) == ["three b"]


def test_a_deleted_chat_keeps_its_key_and_is_set_aside(memory, store):
    path, db = store
    memory.import_paths(delete(path, db, pi_session(pi_chat("one")), 60))
    add_window(db, pi_session(pi_chat("two"), "p2", 90), 90)
    memory.import_paths(path)
    assert (texts(memory), reasons(memory)) == (["one", "two"], [(KEY, "initial"), (KEY, "reset")])


def test_a_chat_that_grows_is_read_on_from_its_last_turn(memory, store, monkeypatch):
    path, db = store
    lines = pi_session(pi_chat(*map(str, range(12))))
    add_window(db, lines[:11])
    memory.import_paths(path)
    add_entries(db, "p1", lines[11:])
    fed, feed = [], Entries.feed
    monkeypatch.setattr(Entries, "feed", lambda parser, record: (fed.append(record["id"]), feed(parser, record)))
    report = memory.import_paths(path)
    assert (fed, report.new, report.known) == (["e10", "e11", "e12"], 2, 10)


@pytest.mark.parametrize("change", ["a late branch", "a rewrite"])
def test_a_chat_is_read_from_its_start_where_reading_on_would_miss_something(memory, store, change):
    path, db = store
    add_window(db, pi_session(pi_chat("one", "two", "three", "four")))
    memory.import_paths(path)
    if change == "a rewrite":
        db.execute("DELETE FROM transcript_events WHERE seq > 2")
    add_entries(db, "p1", [entry("b", "e2", 60, "three b"), entry("c", "b", 61, "four b", "assistant")])
    memory.import_paths(path)
    assert texts(memory)[4:] == ["three b", "four b"]
    assert ("three" in followed(memory)) == (change == "a rewrite")
