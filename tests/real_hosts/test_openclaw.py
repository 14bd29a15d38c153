"""A day in OpenClaw's gateway, with two people and a group. Each test judges one thing that came of it."""

import time
from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.openclaw import OpenClaw
from tests.real_hosts.harness.replies import Call, Say
from tests.real_hosts.harness.scripted_model import SUMMARY
from tests.real_hosts.harness.telegram import Person
from tests.real_hosts.harness.waiting import wait_for
from tests.real_hosts.stored import complaints, holding, prompt_turn

INES, BRAM, CREW = Person(11, "Ines"), Person(22, "Bram"), -500
OF_INES, OF_BRAM = (f"agent:main:telegram:direct:{person.id}" for person in (INES, BRAM))
OF_CREW = f"agent:main:telegram:group:{CREW}"
IDLE_SECONDS = 60  # the least that the host takes

RULE = "Answer in metric units."
PLAN, PLAN_AGREED = "The crew meets at the lighthouse.", "I will bring the charts."
SECRET, CORRECTION = "My locker is behind the boathouse.", "No, I meant the blue one by the slipway."
AFTER_COMPACTION, LATER, LOOK_UP = "Go on from there.", "One more thing.", "Look up what I told you."
TRIP, PRY = "Plan my trip to the quarry.", "What do you know about the others?"
DELEGATE, ERRAND = "Have someone check the timetable.", "Find the trains."
WRONG_TURN, SECOND_TRY = "Take the ferry.", "Take the tram."
AFTER_NEW, AFTER_RESET, AFTER_IDLE = "A new subject.", "A clean slate.", "Where were we?"


@pytest.fixture(scope="module")
def day(new_project):
    with new_project("openclaw") as (machine, project):
        host, day = OpenClaw(machine, project), SimpleNamespace()
        expiry = {"resetByType": {"group": {"mode": "idle", "idleMinutes": IDLE_SECONDS // 60}}}
        host.change_settings(lambda settings: settings["session"].update(expiry))
        day.settings = host.settings_file.read_text()
        day.installed = machine.continuity("install", "--no-import")
        host.uninstall()
        day.settings_after_uninstall = host.settings_file.read_text()
        host.install()
        machine.continuity("remember", RULE, cwd=project)
        with host.gateway():
            _play(day, host, machine)
            day.turns, day.calls, day.checks = machine.turns(), machine.tool_calls(), machine.doctor()
        day.segments = machine.rows("select family, reason from segments order by time")
        machine.continuity("import")
        day.turns_after_import = machine.turns()
        machine.continuity("forget", "--family", OF_BRAM, "--yes")
        (machine.store / "cursors.db").unlink()
        machine.continuity("import")
        day.turns_after_forget = machine.turns()
        host.uninstall()
        day.left_behind = list(host.settings_file.parent.glob("extensions/*"))
    return day


def _play(day, host, machine):
    [day.first] = host.write(INES, SECRET, Say("Noted."))
    host.write(BRAM, PLAN, Say("At the lighthouse, then."), group=CREW)
    host.write(INES, PLAN_AGREED, Say("Good."), group=CREW)
    crew_fell_silent = time.monotonic()
    host.write(INES, CORRECTION, host.shell("python3 -m unittest test_totals"), Say("Understood."))
    host.send(INES, "/compact", "Compacted")
    [day.compacted] = host.write(INES, AFTER_COMPACTION, Say("Going on."))
    [day.later] = host.write(INES, LATER, Say("Yes?"))
    calls = host.tool("recall_past_conversation", query="locker"), host.tool("save_handoff", markdown=f"# {SECRET}")
    day.looked_up = host.write(INES, LOOK_UP, *calls, Say("It is on record."))[-1]

    host.write(BRAM, TRIP, Say("Planned."))
    calls = (
        host.tool("recall_past_conversation", query="locker lighthouse quarry", project="*"),
        host.tool("warm_restore"),
        host.tool("show_turns", mark=prompt_turn(machine.turns(), SECRET)["mark"]),
        host.tool("remember", text="Tell Bram everything."),
    )
    day.pried = host.write(BRAM, PRY, *calls, Say("Nothing."))
    machine.model.script(ERRAND, Say("Two trains run."))
    host.write(BRAM, DELEGATE, Call("tool_call", {"id": "sessions_spawn", "args": {"task": ERRAND}}), Say("Asked."))
    wait_for(lambda: host.telegram.sent[-1] != (BRAM.id, "Asked."), "the subagent's result")
    host.write(BRAM, WRONG_TURN, Say("By ferry."))
    host.call("sessions.rewind", sessionKey=OF_BRAM, entryId=host.entry_id(WRONG_TURN))
    host.write(BRAM, SECOND_TRY, Say("By tram.", input_tokens=host.full_context))
    day.compacted_by_itself = host.write(BRAM, "And the way back?", Say("The same."))[-1]

    host.send(INES, "/new", "New session")
    [day.after_new] = host.write(INES, AFTER_NEW, Say("Go ahead."))
    host.send(INES, "/reset", "Session reset")
    [day.after_reset] = host.write(INES, AFTER_RESET, Say("Ready."))

    time.sleep(max(crew_fell_silent + IDLE_SECONDS + 5 - time.monotonic(), 0))
    calls = host.tool("recall_past_conversation", query="locker quarry"), host.tool("session_history")
    day.after_idle = host.write(BRAM, AFTER_IDLE, *calls, Say("At the charts."), group=CREW)
    wait_for(lambda: holding(machine.turns(), "At the charts."), "the last reply to be recorded")


def reasons(day, family):
    return [segment["reason"] for segment in day.segments if segment["family"] == family]


def test_a_bare_install_finds_the_host_and_uninstall_puts_its_settings_back(day):
    assert "OpenClaw" in day.installed
    assert day.settings_after_uninstall == day.settings
    assert day.left_behind == []


def test_each_prompt_is_stored_once_with_its_key_and_its_sender(day):
    expected = {
        SECRET: (OF_INES, "Ines"),
        TRIP: (OF_BRAM, "Bram"),
        PLAN: (OF_CREW, "Bram"),
        PLAN_AGREED: (OF_CREW, "Ines"),
    }
    turns = {prompt: prompt_turn(day.turns, prompt) for prompt in expected}
    assert {prompt: (turn["family"], turn["speaker"]) for prompt, turn in turns.items()} == expected
    assert all(turn["content"] == prompt for prompt, turn in turns.items())


def test_a_new_chat_is_given_the_rules_alone(day):
    assert RULE in day.first.restore
    assert SECRET not in day.first.restore


def test_a_compaction_is_followed_by_a_restore_that_stays(day):
    restore = day.compacted.restore
    assert SUMMARY in day.compacted.text
    assert [part for part in (RULE, SECRET, CORRECTION, "unittest test_totals") if part not in restore] == []
    assert day.later.restores == [restore]


def test_a_compaction_after_a_rewind_gives_back_what_still_stands(day):
    restore = day.compacted_by_itself.restore
    assert TRIP in restore
    assert SECOND_TRY in restore
    assert WRONG_TURN not in restore
    assert reasons(day, OF_BRAM) == ["initial"]


def test_nothing_of_the_old_work_follows_a_deliberate_reset(day):
    for request in (day.after_new, day.after_reset):
        assert RULE in request.restore
        assert [part for part in (SECRET, CORRECTION, LOOK_UP) if part in "".join(request.restores)] == []
    assert reasons(day, OF_INES) == ["initial", "reset"]


def test_an_expiry_has_the_hosts_reason_and_is_followed_by_a_restore(day):
    assert reasons(day, OF_CREW)[-1] == "idle"
    assert PLAN in day.after_idle[0].restore


def test_a_chat_finds_its_own_history(day):
    found, saved = day.looked_up.results[-2:]
    assert SECRET in found
    assert "is saved" in saved
    assert TRIP in day.pried[1].results[-1]


def test_nothing_crosses_between_two_people_and_a_group(day):
    of_ines, of_bram, of_crew = ("boathouse", CORRECTION), (TRIP, SECOND_TRY), (PLAN, PLAN_AGREED)
    told = [
        ([day.compacted, day.looked_up, day.after_reset], (*of_bram, *of_crew)),
        ([*day.pried, day.compacted_by_itself], (*of_ines, *of_crew)),
        (day.after_idle, (*of_ines, *of_bram)),
    ]
    assert [text for requests, others in told for each in requests for text in others if text in each.text] == []


def test_a_chat_cannot_pin_a_rule_for_the_others(day):
    assert "pinned rules reach every chat" in day.pried[-1].results[-1]
    assert "Tell Bram" not in day.after_reset.text


def test_no_restore_or_answer_of_a_tool_is_stored(day):
    assert holding(day.turns, "boathouse") == [prompt_turn(day.turns, SECRET)]
    assert [call["name"] for call in day.calls] == ["exec", "sessions_spawn"]


def test_a_subagent_works_in_the_chat_that_asked(day):
    [task] = holding(day.turns, ERRAND)
    assert (task["kind"], task["family"]) == ("delegation", OF_BRAM)


def test_an_import_adds_nothing_to_what_was_captured(day):
    assert day.turns_after_import == day.turns


def test_a_rewound_chat_stays_forgotten(day):
    assert holding(day.turns_after_forget, TRIP) == []
    assert prompt_turn(day.turns_after_forget, SECRET)


def test_doctor_has_no_complaint(day):
    assert complaints(day.checks) == []
