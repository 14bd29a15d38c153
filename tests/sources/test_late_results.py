"""A tool's result counts from when it arrived, and is stored once however late it is."""

import pytest

from continuity import Continuity
from tests.disk import files_holding
from tests.sources.histories import (
    ClaudeSession,
    codex_message,
    codex_rollout,
    iso,
    pi_message,
    pi_session,
    turns,
    write,
)

FAILURE = "FAILED: the sluice gauge is stuck"
WAITING, ARRIVED = iso(300), iso(900)


def claude(between=()):
    session = ClaudeSession()
    session.user("Run the tide tests.")
    session.call("Bash", {"command": "pytest tides"})
    for line in between:
        session.assistant(line)
    session.result(FAILURE, is_error=True)
    return session.records


def codex():
    call = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"command": "pytest tides"}'}
    result = {"type": "function_call_output", "call_id": "c", "output": FAILURE}
    return codex_rollout([codex_message("user", "Run the tide tests."), call, result])


def pi():
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "pytest tides"}}
    result = pi_message("toolResult", FAILURE, toolCallId="c", isError=True)
    return pi_session([pi_message("user", "Run the tide tests."), pi_message("assistant", "", content=[call]), result])


def all_that_is_told(memory, as_of):
    call = next(turn for turn in turns(memory) if turn.tools)
    return "\n".join(
        result.model_dump_json()
        for result in (
            memory.recall("pytest tides", as_of=as_of),
            memory.restore(as_of=as_of),
            memory.restore("pytest tides", as_of=as_of),
            memory.restore(after="compaction", as_of=as_of),
            memory.show(call.mark, as_of=as_of),
        )
    )


@pytest.mark.parametrize("arrival", ["together", "in a later import", "from another log"])
@pytest.mark.parametrize(
    "records", [claude(), claude(["Still waiting."]), codex(), pi()], ids=["a", "b", "codex", "pi"]
)
def test_as_of_a_time_a_result_that_had_not_arrived_is_neither_shown_nor_found(memory, tmp_path, records, arrival):
    records = [*records[:-1], records[-1] | {"timestamp": iso(780)}]
    if arrival == "together":
        memory.import_paths(write(tmp_path / "s.jsonl", records))
    else:
        memory.import_paths(write(tmp_path / "s.jsonl", records[:-1]))
        assert "stuck" not in all_that_is_told(memory, None)
    if arrival == "in a later import":
        memory.import_paths(write(tmp_path / "s.jsonl", records))
    elif arrival == "from another log":
        with Continuity(tmp_path / "other") as other:
            other.import_paths(tmp_path / "s.jsonl")
            other.import_paths(write(tmp_path / "s.jsonl", records))
            memory.import_paths(other.export(tmp_path / "other.jsonl").path)

    then = all_that_is_told(memory, WAITING)
    assert "has no result in the record" in then and "stuck" not in then and "failed" not in then
    assert memory.recall("sluice gauge", as_of=WAITING).hits == []
    for as_of in (ARRIVED, None):
        assert "stuck" in all_that_is_told(memory, as_of)
        assert "stuck" in memory.recall("sluice gauge", as_of=as_of).text
    assert memory.verify().problems == []


def background_tasks(count, late_calls=False):
    session = ClaudeSession()
    session.user("Survey the reefs.")
    for number in range(0 if late_calls else count):
        session.call("Task", {"prompt": f"reef{number}"}, f"c{number}", "fan-out")
    for number in range(count):
        if late_calls:
            session.call("Task", {"prompt": f"reef{number}"}, f"c{number}", "fan-out")
        session.user("Any news?")
        session.result(f"coral{number}x " * 200, f"c{number}")
    return session


@pytest.mark.parametrize("late_calls", [False, True])
def test_each_late_result_is_stored_once(memory, tmp_path, late_calls):
    memory.import_paths(background_tasks(30, late_calls).save(tmp_path))
    [reply] = turns(memory, "role = 'assistant'")
    assert [tool.output.split()[0] for tool in reply.tools] == [f"coral{number}x" for number in range(30)]
    assert [hit.mark for hit in memory.recall("coral0x").hits][:1] == [reply.mark]
    assert reply.mark in [hit.mark for hit in memory.recall("reef0").hits]
    memory.export(tmp_path / "log.jsonl")
    assert (tmp_path / "log.jsonl").read_text().count("coral0x") == 200


def test_a_late_result_reaches_the_index_file(memory, home, tmp_path):
    memory.import_paths(write(tmp_path / "s.jsonl", claude()[:-1]))
    memory.flush()
    memory.import_paths(write(tmp_path / "s.jsonl", claude()))
    memory.flush()
    assert files_holding(home / "state", "gauge is stuck")


def test_a_word_forgotten_in_one_late_result_costs_the_other_log_no_other_result(memory, home, tmp_path):
    session = background_tasks(4)
    with Continuity(tmp_path / "other") as other:
        other.import_paths(write(tmp_path / "s.jsonl", session.records[:-2]))
        other.import_paths(write(tmp_path / "s.jsonl", session.records))
        memory.import_paths(tmp_path / "s.jsonl")
        other.forget("coral2x")
        memory.import_paths(other.export(tmp_path / "other.jsonl").path)
    [reply] = turns(memory, "role = 'assistant'")
    assert [tool.output.split()[0] for tool in reply.tools] == ["coral0x", "coral1x", "[forgotten]", "coral3x"]
    assert files_holding(home, "coral2x") == []
