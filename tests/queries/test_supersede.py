import pytest

from continuity import ContinuityError

OLD = "Dates are parsed with Moment, because it knows\n  every locale."
NEW = "Temporal takes over; the bundle was too large."


def save(memory, number, decisions):
    markdown = f"# HANDOFF S{number}\n## DECISIONS\n{decisions}\n## WORK\nStep {number}."
    return f"h{memory.save_handoff(markdown, timestamp=f'2026-01-0{number}').position}"


@pytest.fixture
def marks(memory):
    decisions = [f"- {OLD}\n- Tests run nightly.", "- Logs are JSON.", "- CSS by hand.", "- No cookies.", f"- {NEW}"]
    return [save(memory, number, text) for number, text in enumerate(decisions, 1)]


def test_now_shows_the_new_decision_and_the_old_as_replaced_and_the_past_shows_the_old_alone(memory, marks):
    done = memory.supersede(marks[0], decision="with moment", by=f"{marks[4]}.1")
    assert (done.mark, done.text) == (f"{marks[0]}.1", OLD)

    now = memory.restore("how are dates parsed?")
    assert f"[replaced by {marks[4]}.1] Dates are parsed with Moment" in now.text
    assert "\n- Tests run nightly." in now.text
    assert [section.session for section in now.sections if section.rank == 1] == [5]

    for moment in (int(marks[1][1:]), "2026-01-02T12:00"):
        then = memory.restore("how are dates parsed?", as_of=moment).text
        assert "Moment" in then
        assert "replaced" not in then
        assert "Temporal" not in then


def test_a_whole_section_is_marked_in_every_kind_of_restore(memory, marks):
    memory.supersede(f"{marks[4]}.1")
    for restored in (memory.restore("bundle"), memory.restore(), memory.restore(full=True)):
        assert f"[{marks[4]}.1] [replaced]:" in restored.text
        assert restored.text.count("[replaced]") == 1


def test_a_mark_covers_copies_and_later_editions_but_not_a_decision_made_anew(memory, marks):
    save(memory, 6, f"- Icons are SVG.\n- {OLD}")
    memory.supersede(marks[0], decision="Moment")
    save(memory, 1, f"- {OLD}\n- Tests run hourly.")
    save(memory, 7, f"- {OLD}")
    sections = memory.restore(full=True).sections
    assert {each.session for each in sections if "[replaced]" in each.text} == {1, 6}


def test_a_replaced_turn_stays_findable_below_its_successor(memory):
    old = memory.record_turn("s", "user", "Always deploy on Fridays.")
    new = memory.record_turn("later", "user", "Scrap that: Mondays only.")
    memory.supersede(f"t{old.position}", by=f"t{new.position}")
    found = memory.recall("deploy")
    assert [(hit.rank, hit.superseded) for hit in found.hits] == [(2, True), (1, False)]
    for text in (found.text, memory.restore("deploy").text):
        assert f"[replaced by t{new.position}]" in text
        assert "Mondays only" in text
    assert f"[t{old.position}] [replaced by t{new.position}]" in memory.restore(family=old.family_key).text


def test_two_turns_that_replace_each_other_are_each_shown_once(memory):
    one, other = (f"t{memory.record_turn('s', 'user', text).position}" for text in ("Deploy now.", "Deploy later."))
    memory.supersede(one, by=other)
    memory.supersede(other, by=one)
    assert len(memory.recall("deploy").hits) == 2


def test_what_cannot_be_marked_is_refused_and_nothing_is_recorded(memory, marks):
    before = memory.log()
    for mark, more, reason in [
        ("nonsense", {}, "not a mark"),
        ("t9999", {}, "t9999 is no turn"),
        (f"{marks[0]}.9", {}, "is no turn"),
        (marks[0], {"by": "h9999"}, "h9999 is no turn"),
        (marks[0], {"by": marks[0]}, "itself"),
        (marks[0], {"decision": "Redis"}, "does not say"),
        (marks[0], {"decision": " "}, "does not say"),
        (marks[0], {"decision": "st"}, "2 places"),
    ]:
        with pytest.raises(ContinuityError, match=reason):
            memory.supersede(mark, **more)
    assert memory.log() == before


def test_the_command_says_what_it_marked_and_marks_it_once(cli, marks):
    command = ("supersede", marks[0], "--decision", "nightly", "--by", marks[4])
    assert cli(*command).stdout == f"{marks[0]}.1 is now marked as replaced by {marks[4]}: Tests run nightly.\n"
    assert "already" in cli(*command).stdout
