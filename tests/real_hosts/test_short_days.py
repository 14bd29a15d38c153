"""One short day in each host that takes a shipped plugin. Each test judges one thing that came of it."""

from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.gemini_cli import GeminiCli
from tests.real_hosts.harness.opencode import OpenCode
from tests.real_hosts.harness.pi import Pi
from tests.real_hosts.harness.replies import Say
from tests.real_hosts.harness.scripted_model import SUMMARY
from tests.real_hosts.stored import complaints, holding, prompt_turn

EARLIER, EARLIER_REPLY = "Choose a type for the amounts.", "Amounts are kept in cents, because floats drift."
TASK, TASK_REPLY = "Round the ledger's totals to whole cents.", "One test still fails."
RULE = "No, never use floats for <amounts> & totals."
AFTER_COMPACTION = "Go on from there."
LOOK_UP = "Look up why we chose that."
LONG_TASK = "Check the old log as well."
RESUMED = "Where were we?"
PROMPTS = (EARLIER, TASK, RULE, AFTER_COMPACTION, LOOK_UP, LONG_TASK, RESUMED)


@pytest.fixture(scope="module", params=[Pi, GeminiCli, OpenCode], ids=lambda driver: driver.name)
def day(new_project, request):
    with new_project(request.param.name) as (machine, project):
        host, day = request.param(machine, project), SimpleNamespace(name=request.param.name)
        host.ask(EARLIER, Say(EARLIER_REPLY))
        day.installed = machine.continuity("install", "--import")

        host.open()
        steps = host.add_file("rounding.py", "CENTS = 2\n"), host.shell("python3 -m unittest test_totals")
        day.first = host.type(TASK, *steps, Say(TASK_REPLY))[0]
        day.second = host.type(RULE, Say("Understood.", input_tokens=50_000))[0]  # so that a summary is shorter
        day.while_open = machine.turns()
        host.compact()
        day.compacted = host.type(AFTER_COMPACTION, Say("Going on."))[0]
        calls = host.tool("recall_past_conversation", query="floats drift"), host.tool("show_turns", mark="t9999")
        day.looked_up = host.type(LOOK_UP, *calls, Say("It is on record."))[-1]
        steps = host.shell("cat old.log", input_tokens=host.full_context), host.shell("wc -l old.log"), host.shell("ls")
        machine.model.go_on_after_summary(LONG_TASK)
        day.mid_task = host.type(LONG_TASK, *steps, Say("It has one line."))
        host.quit()

        host.resume()
        day.resumed = host.type(RESUMED, Say("At the totals."))[0]
        host.quit()
        day.turns, day.calls, day.checks = machine.turns(), machine.tool_calls(), machine.doctor()
        machine.continuity("import")
        day.turns_after_import = machine.turns()
        host.uninstall()
        day.left_behind = [path for path in machine.sandbox.home.rglob("continuity*") if path != machine.store]
    return day


def test_a_bare_install_finds_the_host_and_its_history(day):
    assert "wrote the plugin" in day.installed
    assert prompt_turn(day.turns, EARLIER)


def test_a_new_session_is_told_of_the_earlier_one_once(day):
    [restore] = day.first.restores
    assert EARLIER_REPLY in restore
    assert day.second.restores == [restore]


def test_turns_are_recorded_while_the_host_is_open(day):
    assert holding(day.while_open, TASK_REPLY)


def test_the_person_is_taken_to_have_said_what_was_typed_and_no_more(day):
    assert [turn["content"] for turn in day.turns if turn["role"] == "user"] == list(PROMPTS)


def test_no_restore_or_summary_is_stored_as_a_turn(day):
    assert holding(day.turns, EARLIER_REPLY) == [day.turns[1]]
    assert holding(day.turns, SUMMARY) == []


def test_a_compaction_is_followed_by_the_task_the_correction_and_the_failing_test(day):
    restore = day.compacted.restore
    assert SUMMARY in day.compacted.text
    assert [part for part in (TASK, RULE, "rounding.py", "unittest test_totals") if part not in restore] == []
    assert "failed" in restore


def test_a_compaction_in_the_middle_of_a_task_is_followed_by_a_restore_that_stays(day):
    before, *others = day.mid_task
    after, later = others[1:] if day.name == GeminiCli.name else others[:2]  # it takes text only with a tool's result
    assert LONG_TASK not in before.restore
    assert LONG_TASK in after.restore
    assert later.restores.count(after.restore) == 1


def test_the_tools_answer_and_their_answers_are_not_stored(day):
    found, refused = day.looked_up.results[-2:]
    assert EARLIER_REPLY in found
    assert "t9999" in refused
    assert len(day.calls) == 5


def test_a_resumed_session_goes_on_in_its_family_and_holds_its_restore_once(day):
    assert prompt_turn(day.turns, RESUMED)["family"] == prompt_turn(day.turns, TASK)["family"]
    assert prompt_turn(day.turns, EARLIER)["family"] != prompt_turn(day.turns, TASK)["family"]
    assert len([restore for restore in day.resumed.restores if LONG_TASK in restore]) == 1


def test_an_import_adds_nothing_to_what_was_captured(day):
    assert day.turns_after_import == day.turns


def test_doctor_has_no_complaint(day):
    assert complaints(day.checks) == []


def test_uninstall_leaves_nothing_in_the_host(day):
    assert day.left_behind == []
