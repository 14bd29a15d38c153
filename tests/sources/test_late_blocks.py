"""A reply that goes on after a pause is still one turn, and each part counts from its own time."""

import pytest

from continuity import Continuity
from tests.disk import files_holding
from tests.sources.histories import ClaudeSession, codex_message, codex_rollout, iso, turns, write

BEFORE, AFTER = iso(300), iso(900)


def claude_text():
    session = ClaudeSession()
    session.user("Check the locks.")
    session.assistant("Looking at the locks.", "reply")
    session.assistant("The sluice is stuck.", "reply")
    return session.records


def claude_call():
    session = ClaudeSession()
    session.user("Check the locks.")
    session.assistant("Looking at the locks.", "reply")
    session.call("Bash", {"command": "open sluice"}, message_id="reply")
    return session.records


def codex_call():
    call = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"command": "open sluice"}'}
    said = [codex_message("user", "Check the locks."), codex_message("assistant", "Looking at the locks.")]
    return codex_rollout([*said, call])


def paused(records):
    return [*records[:-1], records[-1] | {"timestamp": iso(780)}]


@pytest.mark.parametrize("arrival", ["together", "in a later import", "from another log"])
@pytest.mark.parametrize("history", [claude_text, claude_call, codex_call])
def test_as_of_a_time_a_later_block_is_neither_shown_nor_found(memory, tmp_path, history, arrival):
    records, path = paused(history()), tmp_path / "s.jsonl"
    if arrival != "together":
        memory.import_paths(write(path, records[:-1]))
    write(path, records)
    if arrival == "from another log":
        with Continuity(tmp_path / "other") as other:
            other.import_paths(path)
            path = other.export(tmp_path / "other.jsonl").path
    memory.import_paths(path)

    [reply] = turns(memory, "role = 'assistant'")
    for as_of, is_known in ((BEFORE, False), (AFTER, True), (None, True)):
        assert ("sluice" in memory.show(reply.mark, as_of=as_of).text) == is_known
        assert bool(memory.recall("sluice", as_of=as_of).hits) == is_known
        assert [hit.mark for hit in memory.recall("looking", as_of=as_of).hits].count(reply.mark) == 1
        assert [segment.turns for segment in memory.segments(as_of=as_of)] == [2]
    assert memory.verify().problems == []


def test_a_reply_that_only_thought_before_the_pause_counts_from_its_words(memory, tmp_path):
    records = claude_text()
    records[1]["message"]["content"] = [{"type": "thinking", "thinking": "Hm."}]
    memory.import_paths(write(tmp_path / "s.jsonl", paused(records)))
    assert [bool(memory.recall("sluice", as_of=as_of).hits) for as_of in (BEFORE, AFTER)] == [False, True]


def test_a_reply_that_never_ends_grows_the_log_in_step_with_its_transcript(memory, tmp_path):
    session = ClaudeSession()
    for number in range(200):
        session.user("Go on.")
        session.assistant(f"buoy{number}x " * 100, "reply")
    transcript = session.save(tmp_path)
    memory.import_paths(transcript)
    told = " ".join(turn.content for turn in turns(memory, "role = 'assistant'")).split()
    assert told == [f"buoy{number}x" for number in range(200) for _ in range(100)]
    memory.export(tmp_path / "log.jsonl")
    assert (tmp_path / "log.jsonl").stat().st_size < 10 * transcript.stat().st_size


@pytest.mark.parametrize("held", [2, 3, 4])
def test_a_word_forgotten_in_an_earlier_state_of_a_reply_costs_no_later_part(memory, home, tmp_path, held):
    session = ClaudeSession()
    session.user("Check the locks.")
    session.assistant("Asking Marlowe about the locks.", "reply")
    session.assistant("Marlowe knows the weir.", "reply")
    session.call("Bash", {"command": "page Marlowe now"}, message_id="reply")
    session.result("Marlowe is ashore")
    with Continuity(tmp_path / "other") as other:
        other.import_paths(write(tmp_path / "s.jsonl", session.records[:held]))
        other.forget("Marlowe")
        export = other.export(tmp_path / "other.jsonl").path
    memory.import_paths(session.save(tmp_path))
    memory.import_paths(export)

    [reply] = turns(memory, "role = 'assistant'")
    assert reply.content == "Asking [forgotten] about the locks.\n\n[forgotten] knows the weir."
    assert [(tool.input, tool.output) for tool in reply.tools] == [
        ({"command": "page [forgotten] now"}, "[forgotten] is ashore")
    ]
    assert files_holding(home, "Marlowe") == []
    head = memory.verify().head
    memory.import_paths(export)
    assert memory.verify().head == head
