"""The active entity steers a restore, and the counter tells how long ago the last one was."""

import pytest

from continuity import Continuity
from continuity.analysis.models.embedding import DEFAULT_MODEL
from continuity.api.door_access import DoorAccess

SESSIONS = [
    ("Kiln", "Drew the temperature chart in Firing.tsx with zoom."),
    ("Loom", "Drew the tension chart in Warp.tsx with zoom."),
    ("Loom", "Added a websocket for the shuttle."),
    ("Kiln", "Imported the glaze recipes."),
    ("Loom", "Tuned the pattern cache."),
    ("Loom", "Fixed the drift of the nightly job."),
]


def save(memory, number, entity, work, goal="Steady progress."):
    memory.save_handoff(
        f"# HANDOFF S{number} — {entity}\n## Session: {number}\n\n## CONTEXT\nSession {number}. Entity: {entity} "
        f"(project). {goal}\n\n## WORK\n{work}\n\n## STATE\nEntity: {entity} (project)\n",
        project="p",
    )


def matches(restored):
    return [(each.session, each.name) for each in sorted(restored.sections, key=lambda s: s.rank or 0) if each.rank]


@pytest.fixture(params=["none", DEFAULT_MODEL])
def studio(request, home):
    with Continuity(home, embedder=request.param) as memory:
        for number, (entity, work) in enumerate(SESSIONS, 1):
            save(memory, number, entity, work)
        memory.analyze()
        yield memory


@pytest.mark.parametrize(("entity", "session"), [("Kiln", 1), ("loom", 2)])
def test_of_two_like_matches_the_entitys_comes_first(studio, entity, session):
    studio.set_entity(entity, "p")
    for message in ("the chart", "let's continue the chart work from last session"):
        assert matches(studio.restore(message, "p"))[0] == (session, "WORK")


def test_the_message_outweighs_the_entity(studio):
    studio.set_entity("Kiln", "p")
    assert matches(studio.restore("the Loom chart", "p"))[0] == (2, "WORK")
    assert matches(studio.restore("the tension chart", "p"))[0] == (2, "WORK")
    assert matches(studio.restore("shuttle websocket", "p"))[0] == (3, "WORK")
    assert matches(studio.restore("lentil soup", "p")) == []


@pytest.mark.parametrize("message", [None, "Kiln", "ok, let's continue", "back to the Kiln work"])
def test_the_entity_alone_finds_its_work_newest_first(studio, message):
    studio.set_entity("Kiln", "p")
    found = matches(studio.restore(message, "p"))
    assert found[:2] == [(4, "WORK"), (1, "WORK")] and {session for session, _ in found} == {1, 4}


def test_an_entity_that_is_only_named_finds_its_work_beside_turns_that_mention_it(studio):
    studio.record_turn("s", "user", "Is Kiln a good name?", project="p")
    assert matches(studio.restore("Kiln", "p"))[:2] == [(4, "WORK"), (1, "WORK")]


def test_an_entity_is_found_among_more_handoffs_than_a_shortlist_holds(memory):
    save(memory, 1, "Kiln", "Drew a chart of the firing.")
    for number in range(2, 60):
        save(memory, number, "Loom", f"Drew a chart of warp{number}.")
    memory.set_entity("Kiln", "p")
    assert matches(memory.restore("the chart", "p"))[0] == matches(memory.restore(None, "p"))[0] == (1, "WORK")


def test_work_wins_over_a_context_with_the_same_words(studio):
    save(studio, 7, "Loom", "Rewrote the dye calculator in Dye.ts, so that it weighs mordants.", "The dye calculator.")
    studio.analyze()
    restored = studio.restore("the dye calculator", "p")
    assert matches(restored)[0] == (7, "WORK") and "The dye calculator." in restored.text


def test_the_counter_counts_a_persons_prompts_until_a_restore_is_recorded(cli, memory):
    def prompt(key, **fields):
        memory.record_turn(key, "user", "Go on.", session_key=key, project="p", **fields)
        memory.record_turn(key, "assistant", "Done.", session_key=key, project="p", **fields)

    def counters():
        return [memory.entity("p", family=family).prompts_since_restore for family in (None, "a", "b")]

    def serve(occasion, project="p", session_id=None):
        DoorAccess(memory).record_served(occasion, "recency", [], 10, project=project, session_id=session_id)

    for key in "aab":
        prompt(key)
    serve("recall_past_conversation")
    serve("UserPromptSubmit")
    serve("warm_restore", "elsewhere")
    assert counters() == [3, 2, 1]
    before = memory.status().position
    serve("SessionStart:compact", session_id="a")
    assert counters() == [0, 0, 1]
    prompt("a")
    prompt("long ago", timestamp="2020-01-01T00:00Z")
    assert counters() == [1, 1, 1] and memory.entity("p", as_of=before).prompts_since_restore == 3
    assert "Prompts since the last restore: 1" in cli("entity", "--project", "p").stdout
    serve("warm_restore")
    assert counters() == [0, 0, 0]
