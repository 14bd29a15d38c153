import json

import pytest

from continuity import ContinuityError
from tests.pseudo_terminal import screen_of

PUMP = "7c41e9d0-aaaa-4aaa-8aaa-aaaaaaaaaaaa"
HULL = "7c41e9d0-bbbb-4bbb-8bbb-bbbbbbbbbbbb"
MAST = "e02b55f1-cccc-4ccc-8ccc-cccccccccccc"


@pytest.fixture(autouse=True)
def _three_sessions(memory):
    for session, thing in ((PUMP, "pump"), (HULL, "hull"), (MAST, "mast")):
        memory.record_turn(session, "user", f"Mend the {thing} before spring.")


@pytest.mark.parametrize(("start", "whole"), [("e02b", MAST), ("7c41e9d0-b", HULL)])
def test_the_start_of_an_id_does_for_every_read(memory, start, whole):
    for read in (
        lambda name: memory.recall("mend", family=name),
        lambda name: memory.restore(family=name),
        lambda name: memory.context("mend before spring", session_id=name),
        lambda name: memory.segments(f"session:{name}"),
        lambda name: memory.sessions(family=name),
        lambda name: memory.log(session_id=name),
        lambda name: memory.diff(0, family=name),
    ):
        assert read(start) == read(whole) != read("ffff")
    assert memory.resume(start) == memory.resume(whole)


def test_an_ambiguous_start_is_an_error_that_lists_the_candidates(memory, cli):
    with pytest.raises(ContinuityError, match=f"several ids.*{PUMP}, {HULL}$"):
        memory.segments("7c41")
    assert f"{PUMP}, {HULL}" in cli("log", "--session", "7", status=1).stderr
    before_the_second = memory.log(session_id=PUMP)[-1].position
    assert memory.segments("7c41", as_of=before_the_second)[0].session_ids == [PUMP]


def test_a_hit_names_its_session_by_a_start_that_is_unique(home):
    screen = screen_of(home, "recall", "mend", NO_COLOR="1")
    assert "session 7c41e9d0-aaaa\n" in screen and "session e02b55f1\n" in screen


def test_a_write_takes_its_name_as_given_and_that_name_then_wins(memory):
    before = memory.segments(MAST), memory.log(family=MAST)
    assert memory.record_turn("e02b", "user", "Mend the oar.").family_key == "session:e02b"
    assert memory.record_turn("other", "user", "Mend the net.", session_key="e02b5").family_key == "e02b5"
    assert memory.save_handoff("# Oar", family="e02b55").family_key == "e02b55"
    assert memory.split("e02b55f").family_key == "e02b55f"
    assert memory.change_session("e02b55f1", "fresh").family_key == "e02b55f1"
    memory.record_compaction("e02b55f1-")
    assert (memory.segments(MAST), memory.log(family=MAST)) == before
    for name in ("e02b", "e02b5", "e02b55", "e02b55f", "e02b55f1", "e02b55f1-"):
        assert MAST not in [each.session_id for each in (*memory.log(family=name), *memory.log(session_id=name))]


def test_what_changes_a_session_needs_its_whole_id_and_says_which(memory, cli):
    position = memory.status().position
    assert memory.forget(session_id="e02b55f1").is_empty and memory.forget(family="e02b55f1").is_empty
    assert f"give the whole id: {MAST}" in cli("forget", "--session", "e02b55f1", "--yes").stderr
    for command in (["forget", "--yes", "--family"], ["split"], ["compact"], ["save", "--family"]):
        assert f"give the whole id: {MAST}" in cli(*command, "e02b55f1", stdin="# Mast", status=1).stderr
    assert memory.status().position == position


@pytest.mark.parametrize(("new", "known"), [("ann", "anna"), ("user-1", "user-12"), ("7041", "7041" + MAST[4:])])
def test_a_programs_new_name_never_reads_anothers_history(memory, new, known):
    memory.record_turn(known, "user", "My locker code is walrus.", session_key=known)
    assert memory.recall("locker", family=known).hits
    assert not memory.recall("locker", family=new).hits and not memory.log(session_id=new)


def test_the_command_line_takes_the_start_of_any_key_but_not_of_a_number(memory, cli):
    memory.record_turn("run-12", "user", "Hello.", session_key="harbour-talk")
    assert json.loads(cli("segments", "--family", "harb", "--json").stdout)[0]["family_key"] == "harbour-talk"
    assert "harbour-talk" in cli("resume", "ru").stdout
    assert "no family 'run-1'" in cli("segments", "--family", "run-1", status=1).stderr
