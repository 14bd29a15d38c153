"""Codex writes some text in the person's name, and wraps some of the person's in its own."""

from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.replies import Call, Held, Say
from tests.real_hosts.stored import holding, prompt_turn

CANNED = "Generate a file named AGENTS.md"
GOAL = "make all tests green"
QUESTION, ANSWER = "Which database?", "SQLite"


@pytest.fixture(scope="module")
def day(new_project):
    with new_project("authors") as (machine, project):
        codex, day = Codex(machine, project), SimpleNamespace()
        codex.install()
        codex.open_after_install()
        for part in (init, answer_a_question, set_a_goal):
            part(codex)
        codex.compact()
        day.restore = codex.type("What is left?", Say("Nothing."))[0].restore
        codex.quit()
        day.turns = machine.turns()
    return day


def init(codex):
    codex.model.script(CANNED, Say("The guide is written."))
    codex.enter("/init")
    codex.terminal.expect(r"The guide is written\.\n.*Worked for")
    codex.wait_until_idle()


def answer_a_question(codex):
    ask = Call("request_user_input_async", {"questions": [{"title": QUESTION, "options": [ANSWER, "PostgreSQL"]}]})
    codex.begin("Pick a store with me.", ask, held := Held(codex.shell("true")), Say("That is settled."))
    with held:
        codex.terminal.expect("to answer")
        codex.terminal.press("S-Left")
        codex.terminal.expect("enter submit")
        codex.terminal.press_in_dialog("Enter")
    codex.wait_for_reply("Pick a store with me.", "That is settled.")


def set_a_goal(codex):
    """Codex starts turn after turn while a goal stands, so it is cleared during the first."""
    codex.model.script(GOAL, held := Held(Say("They are green.")))
    codex.enter(f"/goal {GOAL}")
    with held:
        codex.enter("/goal clear")
        codex.terminal.expect("Goal cleared")
    codex.terminal.expect(r"They are green\.[\s\S]*Worked for")
    codex.wait_until_idle()


def test_the_canned_prompt_of_init_is_not_the_person_s(day):
    assert "Pick a store with me." in day.restore
    assert CANNED not in day.restore
    assert not [turn for turn in holding(day.turns, CANNED) if (turn["role"], turn["kind"]) == ("user", "message")]


def test_a_goal_is_the_person_s_request(day):
    assert "<" not in prompt_turn(day.turns, GOAL)["content"]
    assert GOAL in day.restore


def test_an_answer_to_a_question_is_restored_without_markup(day):
    assert ANSWER in day.restore
    assert "questionItemId" not in day.restore
    assert "<" not in prompt_turn(day.turns, ANSWER)["content"]
