import sqlite3
import subprocess
import sys

import pytest

from continuity import Continuity, ContinuityError


def test_a_repeated_key_is_a_duplicate_whatever_it_says(memory):
    first = memory.record_turn("s", "user", "one", turn_id="1")
    again = memory.record_turn("s", "user", "another", turn_id="1")
    assert (again.duplicate, again.position) == (True, first.position)
    assert memory.status().position == first.position


def test_equal_text_is_never_one_turn(memory):
    receipts = memory.record_turns([{"session_id": "s", "role": "user", "content": "ok"}] * 10)
    assert len({each.turn_id for each in receipts}) == memory.status().turns == 10


def test_a_turn_id_is_unique_in_its_family_only(memory):
    memory.record_turn("a", "user", "x", turn_id="1")
    assert not memory.record_turn("b", "user", "x", turn_id="1").duplicate


def test_an_acknowledged_turn_survives_a_sudden_end(home):
    """Invariant 3"""
    script = "import continuity, os, sys\n"
    script += "continuity.Continuity(sys.argv[1]).record_turn('s', 'user', 'kept'); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, str(home)], check=True)
    with Continuity(home) as memory:
        assert memory._store.log.file.connection.execute("PRAGMA synchronous").fetchone() == (2,)
        assert [hit.content for hit in memory.recall("kept").hits] == ["kept"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"role": "robot"}, "turn 2: role"),
        ({"content": 5}, "content: expected text"),
        ({"session_id": " "}, "session_id: must not be empty"),
        ({"timestamp": "soon"}, "timestamp: 'soon' is not a time"),
        ({"embedding": [1.0, float("nan")]}, "NaN"),
        ({"tools": [{"input": 1}]}, "tools.0.name"),
        ({"txt": "typo"}, "unknown field 'txt'"),
    ],
)
def test_a_bad_turn_is_named_and_its_batch_is_not_half_stored(memory, fields, cause):
    good = {"session_id": "s", "role": "user", "content": "fine"}
    with pytest.raises(ContinuityError, match=cause):
        memory.record_turns([good, good | fields])
    assert memory.status().position == 0


def test_a_refusal_while_deciding_leaves_no_trace(memory):
    turn = {"session_id": "s", "role": "user", "content": "x"}
    with pytest.raises(ContinuityError, match="3 numbers"):
        memory.record_turns([turn | {"embedding": [1, 2]}, turn | {"embedding": [1, 2, 3]}])
    assert memory.record_turn(**turn).position == 3


def test_broken_characters_are_cleaned_once_everywhere(memory):
    odd = "half \ud83d nul \x00 byte \udcff"
    memory.record_turns(
        {
            "session_id": odd,
            "project": odd,
            "role": "user",
            "content": content,
            "tools": [{"name": odd, "input": {odd: odd}}],
        }
        for content in ("before", f"middle {odd} \ud83d\ude00", "after")
    )
    [hit] = [hit for hit in memory.recall(f"middle {odd}", project=odd).hits if hit.rank == 1]
    assert hit.content == "middle half \ufffd nul \ufffd byte \ufffd 😀"
    assert memory.status().turns == 3
    assert "middle" in memory.restore(f"middle {odd}", project=odd).text


def test_a_tools_error_may_be_a_flag_or_a_message(memory):
    tools = [{"name": "a", "error": "no such file"}, {"name": "b", "output": "fine", "error": None}]
    receipt = memory.record_turn("s", "Assistant", "", tools=tools)
    [turn] = memory.show(f"t{receipt.position}").turns
    assert [(tool.output, tool.error) for tool in turn.tools] == [("no such file", True), ("fine", False)]


def test_the_envelope_holds_no_text(home, memory):
    """Invariant 7"""
    memory.record_turn("s", "user", "zanzibar", speaker="zanzibar", tools=[{"name": "zanzibar", "input": "zanzibar"}])
    memory.record_compaction("s", "zanzibar")
    memory.save_handoff("# zanzibar\n## WORK\nzanzibar")
    memory.set_entity("zanzibar")
    log = sqlite3.connect(home / "log.db")
    assert "zanzibar" not in repr([log.execute(f"SELECT * FROM {table}").fetchall() for table in ("events", "heads")])
    assert repr(log.execute("SELECT content FROM bodies").fetchall()).count("zanzibar") == 8


def test_log_lines_carry_family_and_segment_and_no_text(home, capsys):
    with Continuity(home, log_level="info") as memory:
        receipt = memory.record_turn("s", "user", "zanzibar", session_key="chat")
    out, err = capsys.readouterr()
    assert f"family='chat' segment='{receipt.segment_key}'" in err
    assert "zanzibar" not in err and not out


def test_a_closed_store_says_so(home):
    with Continuity(home) as memory:
        memory.close()
    with pytest.raises(ContinuityError, match="closed"):
        memory.record_turn("s", "user", "late")
