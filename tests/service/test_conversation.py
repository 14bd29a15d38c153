import json
import tempfile
from datetime import timedelta

import pytest
from freezegun import freeze_time
from hypothesis import example, given, settings
from hypothesis import strategies as st

from continuity import Continuity, ContinuityError, NotFoundError

TOKEN = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
CALL = {"id": "c1", "name": "weather", "input": {"city": "Oslo"}}


def say(memory, content="", role="user", **fields):
    return memory.record_turn("s", role, content, "chat", **fields)


def said(memory, **fields):
    return [turn.content for turn in memory.turns("chat", **fields)]


texts = st.text(st.characters(exclude_categories=()) | st.sampled_from("\ufdd0\ud83d\0\r\nid8"))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
)


@settings(deadline=None, max_examples=20, database=None)
@given(st.lists(json_values, min_size=1, max_size=8))
@example(
    [0, False, "", [], {}, -(2**63), 10**40, "\ufdd0i5", "\ufdd0d83d", {"\ud83d": "x" * 100_000}, list(range(999))]
)
def test_any_json_comes_back_equal_after_a_restart_and_a_merge(items):
    with tempfile.TemporaryDirectory() as folder:
        with Continuity(f"{folder}/a", scrub_secrets=False) as memory:
            for item in items:
                say(memory, item=item)
        with Continuity(f"{folder}/a") as memory, Continuity(f"{folder}/b", scrub_secrets=False) as other:
            other.record_turn("its own", "user", "Hello.")
            other.import_paths(memory.export(f"{folder}/export").path)
            for each in (memory, other):
                assert json.dumps([turn.item for turn in each.turns("chat")]) == json.dumps(items)
            assert [event.body["item"] for event in memory.events(types=["turn_recorded"])] == items


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def test_an_item_may_nest_to_the_limit(memory):
    say(memory, item=nested(101))
    assert memory.turns("chat")[0].item == memory.events()[-1].body["item"] == nested(101)


@pytest.mark.parametrize(
    ("item", "line"),
    [({1: 2}, "key that is not text"), ([b"x"], "a bytes"), (float("nan"), "NaN"), (nested(102), "nested more than")],
)
def test_an_item_that_is_not_json_is_refused(memory, item, line):
    with pytest.raises(ContinuityError, match=f"item: .*{line}"):
        say(memory, item=item)


def test_scrubbing_leaves_an_item_valid_and_the_receipt_says_so(memory):
    sealed = "gAAAA" + f"x7Q-{TOKEN}-" * 9
    arguments = json.dumps({"password": 86428642, "note": f'a "{TOKEN}"'})
    item = {"call_id": "call_9fK2", "arguments": arguments, "encrypted_content": sealed}
    assert say(memory, item=item).scrubbed
    [stored] = (turn.item for turn in memory.turns("chat"))
    assert json.loads(stored["arguments"]) == {"password": "[redacted]", "note": 'a "[redacted]"'}
    assert stored | {"arguments": arguments} == item


@pytest.mark.parametrize(
    "fields",
    [
        {"content": TOKEN},
        {"item": [TOKEN]},
        {"tools": [CALL | {"output": TOKEN}]},
        {"tools": [CALL | {"input": TOKEN}]},
    ],
)
def test_a_setting_turns_scrubbing_off(home, fields):
    with Continuity(home) as scrubbing, Continuity(home, scrub_secrets=False) as keeping:
        assert (say(scrubbing, **fields).scrubbed, say(keeping, **fields).scrubbed) == (True, False)
        assert [TOKEN in turn.model_dump_json() for turn in keeping.turns("chat")] == [False, True]
        keeping.forget(secrets=True)
        assert not any(TOKEN in turn.model_dump_json() for turn in keeping.turns("chat"))


def test_a_cut_is_not_reported_as_a_secret(memory):
    assert not say(memory, "Fine.", tools=[CALL | {"output": "word " * 9_000}], item={"max_tokens": 4096}).scrubbed


def test_what_is_private_in_the_content_is_so_in_the_item(memory):
    words = "Hello. <private>I have zebrafever"
    say(memory, words, item={"content": words})
    assert "zebrafever" not in memory.turns("chat")[0].model_dump_json()


def test_forget_reaches_into_an_item_and_leaves_it_valid(memory):
    say(memory, item={"type": "function_call", "arguments": '{"pin": 8642, "floor": 3}', "said": ["It is 8642."]})
    assert memory.forget("8642").turns == 1
    [item] = (turn.item for turn in memory.turns("chat"))
    assert (json.loads(item["arguments"]), item["said"]) == ({"pin": "[forgotten]", "floor": 3}, ["It is [forgotten]."])


def test_turns_run_across_idle_splits_and_session_ids_up_to_a_reset(memory):
    with freeze_time("2026-03-02T09:00Z") as clock:
        old = say(memory, "old")
        memory.split("chat")
        first = say(memory, "one")
        clock.tick(timedelta(days=2))
        memory.record_turn("s2", "assistant", "two", "chat")
        memory.record_turn("s3", "user", "elsewhere", "other")
        say(memory, "three")
    assert said(memory) == ["one", "two", "three"]
    assert (said(memory, limit=2), said(memory, limit=0)) == (["two", "three"], [])
    assert said(memory, after=first.position, limit=1) == ["two"]
    assert (said(memory, as_of=first.position), said(memory, as_of=old.position)) == (["one"], ["old"])
    assert memory.turns("nobody") == []
    with pytest.raises(ContinuityError, match="family: name"):
        memory.turns(None)


def test_an_abandoned_turn_leaves_the_conversation_and_stays_in_history(memory):
    say(memory, "Kept.")
    slip = say(memory, "A slip.")
    assert [memory.abandon(slip.mark).duplicate for _ in range(2)] == [False, True]
    assert (said(memory), said(memory, as_of=slip.position)) == (["Kept."], ["Kept.", "A slip."])
    assert memory.show(slip.mark, around=0).turns[0].abandoned and "slip" not in memory.restore().text


def test_a_result_completes_its_call_later(home):
    with Continuity(home) as memory:
        asked = say(memory, role="assistant", tools=[CALL, CALL | {"id": "c2"}], item={"calls": 2})
    with Continuity(home) as memory:
        memory.record_result("chat", "c2", "no such city", error=True)
        receipts = [memory.record_result("chat", "c1", {"rain": True}) for _ in range(2)]
        assert [(each.mark, each.duplicate) for each in receipts] == [(asked.mark, False), (asked.mark, True)]
        [turn], [then] = memory.turns("chat"), memory.turns("chat", as_of=asked.position)
        assert [(tool.id, tool.input, tool.output, tool.error) for tool in turn.tools] == [
            ("c1", {"city": "Oslo"}, '{"rain": true}', False),
            ("c2", {"city": "Oslo"}, "no such city", True),
        ]
        assert turn.item == {"calls": 2} and [tool.output for tool in then.tools] == [None, None]
        assert memory.verify().ok


def test_a_compaction_is_recorded_once_and_read_back(memory):
    say(memory, "Hello.")
    first, again = (memory.record_compaction("s", "So far: " + "tea " * 500, request_id="k") for _ in range(2))
    say(memory, "Later.")
    [compaction] = memory.compactions("chat")
    assert (again.duplicate, compaction.position, compaction.summary) == (
        True,
        first.position,
        "So far: " + "tea " * 500,
    )
    assert said(memory, after=compaction.position) == ["Later."]
    memory.split("chat")
    assert memory.compactions("chat") == []


@pytest.mark.parametrize(
    "ask",
    [
        lambda memory: memory.show("t99"),
        lambda memory: memory.abandon("t1"),
        lambda memory: memory.supersede("h99"),
        lambda memory: memory.resume("nobody"),
        lambda memory: memory.compact("nobody"),
        lambda memory: memory.forget(turn="nothing"),
        lambda memory: memory.merge_projects("here", "there"),
        lambda memory: memory.record_result("chat", "c9", "late"),
    ],
)
def test_what_is_not_found_has_an_error_type(memory, ask):
    say(memory, "Hello.")
    with pytest.raises(NotFoundError):
        ask(memory)


def test_events_have_bodies_and_erasures_pass_every_filter(memory):
    turn = say(memory, "I have zebrafever.", project="ann")
    filters = {"types": ["turn_recorded"], "project": "ann", "family": "chat"}
    assert [event.body["content"] for event in memory.events(**filters)] == ["I have zebrafever."]
    memory.forget(project="ann")
    [erasure] = memory.events(turn.position, **filters)
    assert (erasure.erased, memory.events(turn.position - 1, limit=1)[0].body) == ([turn.position], None)
    assert memory.log(project="ann", family="chat", session_id="s")[-1].type == "content_erased"
    with pytest.raises(ContinuityError, match="no position 99"):
        memory.events(99)


def test_a_recorded_restore_tells_what_the_agent_was_told(memory):
    mine = memory.for_owner("ann")
    memory.record_turn("another", "user", "So that positions differ.")
    asked = say(mine, "Plant the pears by the wall.", project="garden")
    mine.restore(family="chat")
    restored = mine.restore(family="chat", record_for="tomorrow")
    [told] = mine.log(type="restore_served", session_id="tomorrow", family="chat", project="garden")
    assert (told.facts["tokens"], told.facts["as_of"]) == (restored.tokens, asked.position)
    assert "Plant the pears" in mine.show(told.mark).text
    assert "Plant the pears" in memory.show(memory.log(type="restore_served")[0].mark).text
