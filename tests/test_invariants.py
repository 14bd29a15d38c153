"""Invariants 1, 4 and 5 over generated histories, with the wording of every restore compared."""

import shutil
import sqlite3
from datetime import UTC, datetime, timedelta

from freezegun import freeze_time
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from continuity import Continuity

START = datetime(2026, 3, 1, tzinfo=UTC)

words = st.lists(st.sampled_from(["kiln", "glaze", "clay", "ok", "no", "wheel", "用户"]), min_size=1, max_size=5).map(
    " ".join
)
times = st.integers(0, 60).map(lambda hours: START + timedelta(hours=hours))
projects = st.sampled_from(["p", "q"])
turn = st.fixed_dictionaries(
    {
        "session_id": st.sampled_from("abc"),
        "role": st.sampled_from(["user", "assistant"]),
        "content": words,
        "project": projects,
        "timestamp": times,
    }
)
steps = st.lists(
    st.one_of(
        st.tuples(st.just("record_turn"), turn),
        st.tuples(
            st.just("record_turn"), turn.map(lambda fields: fields | {"session_key": "key-" + fields["session_id"]})
        ),
        st.tuples(st.just("split"), st.fixed_dictionaries({"session_key": st.just("key-a"), "timestamp": times})),
        st.tuples(
            st.just("save_handoff"),
            st.fixed_dictionaries(
                {"markdown": words, "project": projects, "handoff_id": st.sampled_from("xy"), "timestamp": times}
            ),
        ),
    ),
    min_size=1,
    max_size=14,
)


def deliver(memory, history):
    for index, (method, fields) in enumerate(history):
        key = {"record_turn": {"turn_id": str(index)}, "split": {"request_id": str(index)}}.get(method, {})
        receipt = getattr(memory, method)(**fields, **key)
        yield max(receipt.position, memory.status().position)


def answers(memory, as_of=None):
    return [
        memory.segments(as_of=as_of),
        memory.status(as_of=as_of),
        memory.recall("kiln glaze 用户", as_of=as_of),
        memory.restore("clay wheel", "p", as_of=as_of),
        memory.restore(as_of=as_of),
        memory.restore(project="q", full=True, as_of=as_of),
        memory.restore(family="key-a", after="compaction", as_of=as_of),
    ]


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(history=steps)
def test_the_past_stays_as_it_was_and_a_second_delivery_changes_nothing(tmp_path_factory, history):
    home = tmp_path_factory.mktemp("history")
    with freeze_time(START + timedelta(days=3)), Continuity(home) as memory:
        at_the_time = {position: answers(memory) for position in deliver(memory, history)}
        assert set(deliver(memory, history)) == {max(at_the_time)}
        assert memory.replay(check=True).differences == []
        memory.replay()
        for position, expected in at_the_time.items():
            assert answers(memory, position) == expected
    shutil.rmtree(home)


def test_an_older_copy_of_the_log_brings_its_own_past_back(home):
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "first")
    shutil.copy(home / "log.db", home.parent / "older.db")
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "second")
    with sqlite3.connect(home.parent / "older.db") as older, sqlite3.connect(home / "log.db") as log:
        older.backup(log)
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "third")
        assert [hit.content for hit in memory.recall("first second third").hits] == ["first", "third"]
