"""A restore's marks are those of what it quotes, whatever the quoted words look like."""

import pytest

from continuity.api.door_access import DoorAccess

LOOKALIKES = "Compare t1, t2, t3, [t3] and [s1, h4.1] with the trace t1700000000000000001, please."


@pytest.fixture
def own_marks(memory):
    memory.record_turn("a", "user", "The bonus is a secret.", project="wages")
    memory.save_handoff("## WORK\nThe bonus is paid.", "wages")
    memory.record_turn("b", "user", LOOKALIKES, project="cloud")
    memory.record_turn("b", "assistant", f"I did this for you: {LOOKALIKES}")
    memory.record_turn("c", "user", LOOKALIKES.lower(), project="cloud")
    memory.save_handoff(f"# {LOOKALIKES}\n## THREADS\n{LOOKALIKES}", "cloud")
    return {entry.mark for entry in memory.log(project="cloud")}


@pytest.mark.parametrize("how", [{}, {"message": "compare trace"}, {"full": True}, {"after": "compaction"}], ids=str)
def test_words_that_look_like_marks_are_none(memory, own_marks, how):
    restore = memory.restore(project="cloud", **how)
    assert "t1700000000000000001" in restore.text
    assert restore.marks and {mark.partition(".")[0] for mark in restore.marks} <= own_marks
    assert all(f"[{mark}]" in restore.text for mark in restore.marks)


def test_a_line_that_the_budget_cuts_takes_its_mark_along(memory):
    marks = [f"t{memory.record_turn('s', 'user', f'Paint wall number {n} of the barn.').position}" for n in range(40)]
    restore = memory.restore(after="compaction", budget=300)
    assert set(restore.marks) == {mark for mark in marks if f"[{mark}]" in restore.text} < set(marks)


def test_a_record_that_names_another_projects_events_does_not_open_them(memory, own_marks):
    DoorAccess(memory).record_served("SessionStart", "recency", ["t3", "h4", "h4.1", "t7"], 10, project="cloud")
    text = memory.show(memory.log(type="restore_served")[0].mark).text
    assert "[t7] user: Compare" in text and "bonus" not in text and "[h4" not in text.replace(LOOKALIKES, "")
