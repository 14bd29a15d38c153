import json

import pytest

from continuity import ContinuityError


@pytest.fixture
def story(memory):
    memory.record_turn("a", "user", "Monday's idea", session_key="chat", project="p", timestamp="2026-03-02T10:00Z")
    memory.record_turn("b", "user", "Tuesday's idea", session_key="chat", timestamp="2026-03-03T10:00Z")
    memory.record_turn("c", "user", "Elsewhere", project="q", timestamp="2026-03-04T10:00Z")
    memory.set_entity("Ideas", "p")
    return memory


def turns(entries):
    return [each.summary.removeprefix("user: ") for each in entries if each.type == "turn_recorded"]


def test_the_log_filters_by_each_of_its_columns(story):
    first, second = story.segments("chat")
    assert turns(story.log(family="chat")) == ["Monday's idea", "Tuesday's idea"]
    assert turns(story.log(segment=second.segment_key)) == turns(story.log(session_id="b")) == ["Tuesday's idea"]
    assert turns(story.log(since="2026-03-03", until="2026-03-04")) == ["Tuesday's idea"]
    assert turns(story.log(project="q")) == ["Elsewhere"]
    assert [each.segment_key for each in story.log(as_of=3)] == [first.segment_key] * 3
    assert [each.position for each in story.log(limit=2)] == [9, 10]
    assert [each.position for each in story.log(limit=2, after=0)] == [1, 2]
    with pytest.raises(ContinuityError, match="choose from"):
        story.log(type="turn")


def test_a_diff_is_the_same_between_positions_and_between_times(story):
    by_position, by_time = story.diff(3, 6), story.diff("2026-03-02T12:00Z", "2026-03-03T12:00Z")
    assert by_position == by_time
    assert (by_time.turns, [each.reason for each in by_time.segments]) == (1, ["idle"])
    assert [each.type for each in by_time.changes] == ["segment_opened", "runtime_session_changed"]
    assert (story.diff(6).entity_before, story.diff(6).entity_after) == (None, "Ideas")
    with pytest.raises(ContinuityError, match="swap"):
        story.diff(6, 3)


def test_status_counts_by_project_and_as_of(story):
    assert [(each.project, each.families, each.segments, each.turns) for each in story.status().projects] == [
        ("p", 1, 2, 2),
        ("q", 1, 1, 1),
    ]
    assert (story.status(as_of=3).turns, story.status(as_of="2026-03-03T12:00Z").turns) == (1, 2)


@pytest.mark.parametrize(
    ("mark", "scope", "cause"),
    [
        ("nope", {}, "not a mark"),
        ("t99", {}, "no t99"),
        ("h3", {}, "is t3"),
        ("t6", {"as_of": 3}, "no t6"),
        ("t9", {"project": "p"}, "no t9"),
    ],
)
def test_a_mark_that_cannot_be_opened_says_why(story, mark, scope, cause):
    with pytest.raises(ContinuityError, match=cause):
        story.show(mark, **scope)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["segments"], "idle"),
        (["log"], "Tuesday's idea"),
        (["status"], "Turns: 3"),
        (["diff", "3"], "Entity: none → Ideas"),
        (["show", "t6"], "▶"),
    ],
)
def test_each_read_prints_for_people_and_as_json(story, cli, arguments, expected):
    assert expected in cli(*arguments).stdout
    assert json.loads(cli(*arguments, "--json").stdout)
