"""One day in Codex, played once for each way of calling tools. Each test judges one thing that came of it."""

import re
from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.codex import Codex, CodexWithDirectTools
from tests.real_hosts.harness.replies import Held, Say
from tests.real_hosts.harness.scripted_model import SUMMARY
from tests.real_hosts.stored import complaints, holding, prompt_turn

TASK = "Round the ledger's totals to whole cents."
REASON = "No, never delete the logs."
MID_TURN = "Do not commit anything today."
SUBAGENT_TASK, SUBAGENT_REPLY = "Count the modules.", "There are three modules."
RULE = "Amounts are integers, never floats."
LAST_REQUEST = "Explain the rounding rule."
REWOUND = "Drop the ledger table."
IN_FORK = "Try it in Go instead."
AFTER_CLEAR = "Start on the tax report."


@pytest.fixture(scope="module", params=[Codex, CodexWithDirectTools], ids=["javascript", "direct"])
def day(new_project, request):
    with new_project("codex") as (machine, project):
        codex, day = request.param(machine, project), SimpleNamespace(project=project)
        codex.install()
        for part in (start, resume, work, compact, use_mcp, delegate, fork_and_clear):
            part(codex, day)
        day.new_session = codex.ask("What is new?", Say("Not much."))[0]
        day.turns, day.calls, day.last_checks = machine.turns(), machine.tool_calls(), machine.doctor()
        codex.uninstall()
        day.uninstalled = codex.ask("Is anybody listening?", Say("Nobody."))[0]
        day.turns_after_uninstall = machine.turns()
    return day


def start(codex, day):
    codex.open_after_install()
    steps = codex.add_file("rounding.py", "CENTS = 2"), codex.shell("python3 -m unittest test_totals")
    day.first = codex.type(TASK, *steps, Say("One test still fails."))[0]
    codex.quit()
    day.first_checks = codex.machine.doctor()


def resume(codex, day):
    codex.ask("Where were we?", Say("At the totals."), options=["resume", "--last"])
    codex.launch("resume", "--last", daemon=True)
    codex.terminal.expect("At the totals.")
    codex.wait_until_idle()
    day.resumed = codex.type("Carry on with it.", Say("Carrying on."))[0]


def work(codex, day):
    remove = codex.shell("rm -f old.log", sandbox_permissions="require_escalated", justification="It is old.")
    codex.begin("Tidy the folder.", remove)
    codex.refuse()
    codex.type(REASON, Say("The log stays."))

    codex.begin("Check the version.", held := Held(codex.shell("python3 --version")))
    with held:
        codex.begin(MID_TURN, Say("No commits, then."))
        codex.terminal.expect(f"↳ {MID_TURN}")
    codex.wait_for_reply(MID_TURN, "No commits, then.")


def compact(codex, day):
    codex.type(LAST_REQUEST, Say("Halves go to the even cent."))
    codex.compact()
    day.compacted = codex.type("What is left?", Say("The failing test."))[0]

    codex.type(REWOUND, Say("It is gone."))
    codex.rewind(REWOUND)
    day.rewound = codex.type("Add an index instead.", Say("The index is there."))[0]

    full = codex.shell("python3 -V", input_tokens=260_000)
    day.auto_compacted = codex.type("Read the whole archive.", full, Say("Going on from the summary."))[-1]


def use_mcp(codex, day):
    day.recalled = codex.type("What did I say of cents?", codex.recall("whole cents"), Say("I found it."))[-1].results[
        -1
    ]


def delegate(codex, day):
    codex.machine.continuity("remember", RULE, cwd=day.project)  # so late that only the subagent's hook can give it
    day.subagent = codex.model.script(SUBAGENT_TASK, Say(SUBAGENT_REPLY))
    codex.type("Have somebody size it up.", codex.spawn(SUBAGENT_TASK), codex.wait_for_subagent, Say("It is counted."))


def fork_and_clear(codex, day):
    codex.fork()
    codex.type(IN_FORK, Say("Go it is."))
    codex.clear()
    day.cleared = codex.type(AFTER_CLEAR, Say("The report is begun."))[0]
    codex.quit()


def test_the_first_session_is_told_nothing(day):
    assert TASK in day.first.text
    assert day.first.restores == []


def test_doctor_finds_the_install_sound(day):
    assert {"Codex": "ok", "capture": "ok"}.items() <= {c["name"]: c["status"] for c in day.first_checks}.items()


def test_doctor_warns_of_nothing(day):
    assert complaints(day.first_checks) == complaints(day.last_checks) == []


@pytest.mark.parametrize("prompt", [TASK, REASON, MID_TURN, LAST_REQUEST, REWOUND, IN_FORK, AFTER_CLEAR])
def test_what_the_person_typed_is_stored_once(day, prompt):
    assert prompt_turn(day.turns, prompt)["content"] == prompt


def test_no_restore_is_stored_again(day):
    assert not holding(day.turns, "A record of past")


def test_resuming_piles_up_no_restores(day):
    assert TASK in day.resumed.text
    assert sum(TASK in restore for restore in day.resumed.restores) <= 1


def test_a_compaction_is_followed_by_one_restore_of_the_person_s_words(day):
    [restore] = day.compacted.restores
    assert SUMMARY in day.compacted.text
    for expected in (TASK, REASON, MID_TURN):
        assert expected in restore
    assert LAST_REQUEST in restore.partition("EARLIER")[0]


def test_the_changed_file_and_the_failing_test_are_restored(day):
    assert (day.project / "rounding.py").exists()
    assert re.search(r"FILES.*\s+rounding\.py", day.compacted.restore)
    assert re.search(r"`python3 -m unittest test_totals`.*failed", day.compacted.restore)


def test_a_refused_command_is_not_restored_as_run(day):
    assert (day.project / "old.log").exists()
    assert not re.search(r"rm -f.* ran", day.compacted.restore)
    assert [call["rejected"] for call in holding(day.calls, "rm -f old.log", "input")] == [1]


def test_the_summary_of_a_compaction_is_no_reply(day):
    assert SUMMARY not in day.compacted.restore
    assert not [turn for turn in holding(day.turns, SUMMARY) if turn["role"] == "assistant"]


def test_an_automatic_compaction_is_followed_by_a_restore(day):
    [restore] = day.auto_compacted.restores
    assert TASK in restore
    assert "Read the whole archive." in restore


def test_a_rewound_prompt_is_stored_as_abandoned(day):
    assert prompt_turn(day.turns, REWOUND)["abandoned"]
    assert not prompt_turn(day.turns, LAST_REQUEST)["abandoned"]


def test_a_rewound_prompt_never_reaches_the_model_again(day):
    assert REWOUND not in day.rewound.text
    assert REWOUND not in day.auto_compacted.text


def test_recall_through_mcp_gives_the_model_an_earlier_turn(day):
    assert TASK in day.recalled


def test_what_was_recalled_is_not_stored_again(day):
    assert not holding(day.calls, TASK, "output")


def test_a_subagent_s_turns_are_its_own_in_its_parent_s_family(day):
    replies = [turn for turn in holding(day.turns, SUBAGENT_REPLY) if turn["role"] == "assistant" and turn["agent"]]
    assert [reply["family"] for reply in replies] == [prompt_turn(day.turns, TASK)["family"]]
    assert not [turn for turn in holding(day.turns, "Interrupted") if turn["agent"]]


def test_a_fork_is_a_family_of_its_own(day):
    assert prompt_turn(day.turns, IN_FORK)["family"] != prompt_turn(day.turns, TASK)["family"]


def test_a_subagent_is_given_the_rules_once(day):
    [restore] = [restore for restore in day.subagent[0].restores if RULE in restore]
    assert TASK not in restore


def test_after_clear_the_model_hears_only_the_rules_and_how_to_recall(day):
    [restore] = day.cleared.restores
    assert RULE in restore
    assert f'"{REASON}"' in restore
    assert "recall_past_conversation" in restore
    assert IN_FORK not in day.cleared.text
    assert TASK not in day.cleared.text


def test_clear_soon_after_a_fork_opens_a_new_segment_of_the_fork_s_family(day):
    before, after = prompt_turn(day.turns, IN_FORK), prompt_turn(day.turns, AFTER_CLEAR)
    assert before["family"] == after["family"]
    assert before["segment"] != after["segment"]
    assert IN_FORK not in day.new_session.text


def test_a_new_session_is_told_of_the_latest_work(day):
    [restore] = day.new_session.restores
    assert AFTER_CLEAR in restore


def test_after_uninstall_nothing_is_given_or_recorded(day):
    assert day.uninstalled.restores == []
    assert "mcp__continuity" not in day.uninstalled.text
    assert day.turns_after_uninstall == day.turns
