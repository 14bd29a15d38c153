"""One day in Claude Code, played once. Each test judges one thing that reached the model or the store."""

import re
from types import SimpleNamespace
from uuid import uuid4

import pytest

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.replies import Call, Held, Say
from tests.real_hosts.harness.scripted_model import SUMMARY
from tests.real_hosts.stored import complaints, holding, prompt_turn

TASK = "Round the ledger's totals to whole cents."
REASON = "Never delete the logs."
MID_TURN = "Do not commit anything today."
SUBAGENT_TASK, SUBAGENT_REPLY = "Count the modules.", "There are three modules."
PLAN_STEP = "Split the parser from the printer"
PASTE = "\n".join(f"Entry {number} of the bank statement" for number in range(40))
RULE, LATE_RULE = "Amounts are integers, never floats.", "Name the currency in every report."
LAST_REQUEST = "Explain the rounding rule."
REWOUND = "Drop the ledger table."
RECALL = "What did I say about whole cents?"
IN_FORK = "Try it in Go instead."
BEFORE_CLEAR, AFTER_CLEAR = "Draft the invoice template.", "Start on the tax report."
TIMER = "See whether the queue is empty."

MANUAL = ["--permission-mode", "manual", "--allowedTools", "Write", "Bash(python3 *)", "CronCreate"]
RECALL_TOOL = "mcp__continuity__recall_past_conversation"


@pytest.fixture(scope="module")
def day(new_project):
    with new_project("claude") as (machine, project):
        claude, day = ClaudeCode(machine, project), SimpleNamespace(session=str(uuid4()), project=project)
        claude.install()
        for part in (start, resume, work, plan, compact, use_mcp, resume_with_a_new_rule, fork, clear, set_timer):
            part(claude, day)
        day.turns, day.calls, day.last_checks = machine.turns(), machine.tool_calls(), machine.doctor()
        claude.uninstall()
        day.uninstalled = claude.ask("Is anybody listening?", Say("Nobody."))[0]
        day.turns_after_uninstall = machine.turns()
    return day


def bash(command, **options):
    return Call("Bash", {"command": command, **options})


def load(*tools):
    """An MCP tool is found only once its server has started."""
    return Call("ToolSearch", {"query": "select:" + ",".join(tools)}, until="tool_reference")


def start(claude, day):
    claude.open("--session-id", day.session, *MANUAL)
    write = Call("Write", {"file_path": str(day.project / "rounding.py"), "content": "CENTS = 2\n"})
    day.first = claude.type(TASK, write, bash("python3 -m unittest test_totals"), Say("One test still fails."))[0]
    claude.quit()
    day.first_checks = claude.machine.doctor()


def resume(claude, day):
    claude.ask("Where were we?", Say("At the totals."), options=["--resume", day.session])
    claude.open("--resume", day.session, *MANUAL)
    day.resumed = claude.type("Carry on with it.", Say("Carrying on."))[0]


def work(claude, day):
    claude.machine.continuity("remember", RULE, cwd=day.project)
    claude.begin("Tidy the folder.", bash("rm -f old.log"), Say("The log stays."))
    claude.refuse(REASON)
    claude.wait_for_reply(REASON, "The log stays.")

    claude.begin("Check the version.", held := Held(bash("python3 --version")))
    with held:
        claude.begin(MID_TURN, Say("No commits, then."))
        claude.terminal.expect("Queued")
    claude.wait_for_reply(MID_TURN, "No commits, then.")

    day.subagent = claude.model.script(SUBAGENT_TASK, held := Held(Say(SUBAGENT_REPLY)))
    agent = Call("Agent", {"description": "Count", "prompt": SUBAGENT_TASK, "subagent_type": "general-purpose"})
    claude.begin("Have somebody size it up.", agent, Say("It is being counted."), Say("The count is in."))
    with held:
        claude.terminal.expect("Waiting for 1 background agent")
    claude.wait_for_reply(SUBAGENT_TASK, "The count is in.")

    serve = bash("python3 serve.py preview", run_in_background=True)
    claude.begin("Start the preview.", serve, Say("The preview is up."), Say("The preview has ended."))
    claude.terminal.expect("The preview is up.")
    claude.terminal.wait_until((day.project / "preview").exists, "the command to start")
    (day.project / "preview").unlink()
    claude.wait_for_reply("Start the preview.", "The preview has ended.")

    claude.begin("Run the migration.", bash("python3 serve.py migration"))
    claude.terminal.wait_until((day.project / "migration").exists, "the command to start")
    claude.terminal.press("Escape")
    claude.terminal.expect("Interrupted")
    claude.wait_until_idle()

    claude.type(PASTE, Say("That is forty entries."))


def plan(claude, day):
    def write_plan(request):
        path = re.search(r"create your plan at (\S+)", request.text)[1]
        return Call("Write", {"file_path": path, "content": f"# Plan\n\n1. {PLAN_STEP}\n2. Port the totals\n"})

    steps = load("EnterPlanMode", "ExitPlanMode"), Call("EnterPlanMode", {}), write_plan, Call("ExitPlanMode", {})
    claude.begin("Think it through first.", *steps, Say("That is agreed."))
    claude.terminal.choose("Yes, manually approve")
    claude.wait_for_reply("Think it through first.", "That is agreed.")


def compact(claude, day):
    claude.type(LAST_REQUEST, Say("Halves go to the even cent."))
    claude.model.script("echo hello", Say("It said hello."))
    claude.terminal.press("!")
    claude.terminal.expect(r"^!.*\n─")
    claude.terminal.paste("echo hello")
    claude.terminal.expect(r"^!\secho hello")
    claude.terminal.press("Enter")
    claude.wait_for_reply("echo hello", "It said hello.")
    claude.compact()
    day.compacted = claude.type("What is left?", Say("The failing test."))[0]

    claude.type(REWOUND, Say("It is gone."))
    claude.rewind(REWOUND)
    claude.compact()
    day.rewound = claude.type("Add an index instead.", Say("The index is there."))[0]

    # The summary takes the prompt's place, so it is what the rest of the turn is scripted by.
    day.auto_compacted = claude.model.script(SUMMARY, Say("Going on from the summary."))
    claude.begin("Read the whole archive.", Call("Bash", {"command": "python3 -V"}, input_tokens=990_000))
    claude.wait_for_reply(SUMMARY, "Going on from the summary.")


def use_mcp(claude, day):
    terminal = claude.terminal
    received = claude.begin(RECALL, load(RECALL_TOOL), Call(RECALL_TOOL, {"query": "whole cents"}), Say("I found it."))
    day.asked_permission = terminal.expect(r"Do you want to proceed|I found it\.")[0] != "I found it."
    if day.asked_permission:
        terminal.choose("Yes")
    claude.wait_for_reply(RECALL, "I found it.")
    day.recalled = received[-1].results[-1]
    claude.quit()


def resume_with_a_new_rule(claude, day):
    claude.machine.continuity("remember", LATE_RULE, "--everywhere")
    day.resumed_later = claude.ask("Any news?", Say("One rule."), options=["--resume", day.session])[0]


def fork(claude, day):
    claude.open("--resume", day.session, "--fork-session", *MANUAL)
    claude.type(IN_FORK, Say("Go it is."))
    claude.quit()
    claude.run("-p", "--resume", day.session, "/compact")
    day.original = claude.ask("Back to Python.", Say("Python it is."), options=["--resume", day.session])[0]


def clear(claude, day):
    claude.open(*MANUAL)
    day.new_session = claude.type(BEFORE_CLEAR, Say("The template is drafted."))[0]
    claude.clear()
    day.cleared = claude.type(AFTER_CLEAR, Say("The report is begun."))[0]


def set_timer(claude, day):
    claude.model.script(TIMER, Say("The queue is empty."))
    timer = Call("CronCreate", {"cron": "* * * * *", "prompt": TIMER, "recurring": False})
    claude.begin("Look again in a minute.", load("CronCreate"), timer, Say("The timer is set."))
    claude.wait_for_reply(TIMER, "The queue is empty.")
    claude.quit()


def test_the_first_session_is_told_nothing(day):
    assert TASK in day.first.text
    assert day.first.restores == []


def test_doctor_finds_the_install_sound(day):
    assert {"Claude Code": "ok", "capture": "ok"}.items() <= {c["name"]: c["status"] for c in day.first_checks}.items()


def test_doctor_warns_of_nothing(day):
    assert complaints(day.first_checks) == complaints(day.last_checks) == []


@pytest.mark.parametrize("prompt", [TASK, REASON, MID_TURN, LAST_REQUEST, REWOUND, IN_FORK, BEFORE_CLEAR, AFTER_CLEAR])
def test_what_the_person_typed_is_stored_once(day, prompt):
    assert prompt_turn(day.turns, prompt)["content"] == prompt


def test_a_long_paste_is_stored_without_the_host_s_markup(day):
    assert prompt_turn(day.turns, PASTE)["content"] == PASTE


def test_no_restore_or_recall_is_stored_again(day):
    assert not holding(day.turns, "A record of past")
    assert not holding(day.calls, TASK, "output")


def test_a_subagent_s_turns_are_its_own_in_its_parent_s_family(day):
    [reply] = [turn for turn in holding(day.turns, SUBAGENT_REPLY) if turn["role"] == "assistant"]
    assert reply["agent"]
    assert reply["family"] == prompt_turn(day.turns, TASK)["family"]
    assert all(turn["agent"] for turn in holding(day.turns, SUBAGENT_TASK))


def test_resuming_piles_up_no_restores(day):
    assert TASK in day.resumed.text
    assert sum(TASK in restore for restore in day.resumed.restores) <= 1


def test_a_compaction_is_followed_by_one_restore_of_the_working_state(day):
    [restore] = day.compacted.restores
    assert SUMMARY in day.compacted.text
    for expected in (TASK, REASON, MID_TURN, RULE, "rounding.py"):
        assert expected in restore
    assert re.search(r"unittest test_totals.*failed", restore)


def test_an_automatic_compaction_is_followed_by_a_restore(day):
    [restore] = day.auto_compacted[0].restores
    assert TASK in restore
    assert "Read the whole archive." in restore


def test_a_refused_command_is_not_restored_as_run(day):
    assert (day.project / "old.log").exists()
    assert [call["rejected"] for call in holding(day.calls, "rm -f old.log", "input")] == [1]
    assert not re.search(r"old\.log.* ran", day.compacted.restore)


def test_a_command_stopped_with_escape_is_no_refusal(day):
    assert [call["rejected"] for call in holding(day.calls, "serve.py migration", "input")] == [0]


def test_a_background_command_that_ended_is_not_restored_as_running(day):
    assert TASK in day.compacted.restore
    assert "no end seen" not in day.compacted.restore


def test_an_approved_plan_is_restored(day):
    assert PLAN_STEP in day.compacted.restore


def test_housekeeping_is_not_the_latest_request(day):
    assert LAST_REQUEST in day.compacted.restore.partition("EARLIER")[0]


def test_a_restore_counts_the_compaction_that_it_follows(day):
    assert 'after="compaction 1' in day.compacted.restore
    assert 'after="compaction 2' in day.rewound.restore


def test_a_rewound_prompt_is_stored_as_abandoned(day):
    assert prompt_turn(day.turns, REWOUND)["abandoned"]
    assert not prompt_turn(day.turns, LAST_REQUEST)["abandoned"]


def test_a_rewound_prompt_never_reaches_the_model_again(day):
    assert TASK in day.rewound.restore
    assert REWOUND not in day.rewound.text


def test_recall_through_mcp_gives_the_model_an_earlier_turn(day):
    assert TASK in day.recalled


def test_recall_leaves_out_the_prompt_that_asks(day):
    assert TASK in day.recalled
    assert RECALL not in day.recalled


def test_recall_needs_no_permission(day):
    assert TASK in day.recalled
    assert not day.asked_permission


def test_a_fork_is_a_family_of_its_own(day):
    assert prompt_turn(day.turns, IN_FORK)["family"] != prompt_turn(day.turns, TASK)["family"]


def test_the_original_is_not_told_of_its_fork_s_work_as_its_own(day):
    assert TASK in day.original.restore
    assert IN_FORK not in day.original.text


def test_a_new_session_is_told_of_the_latest_work(day):
    [restore] = day.new_session.restores
    assert TASK in restore


def test_a_subagent_is_given_the_rules_and_nothing_of_the_work(day):
    [restore] = day.subagent[0].restores
    assert RULE in restore
    assert TASK not in restore


def test_a_resumed_session_is_told_only_the_rule_that_it_lacks(day):
    assert day.resumed_later.text.count(RULE) == day.resumed_later.text.count(LATE_RULE) == 1


def test_after_clear_the_model_hears_only_the_rules_and_how_to_recall(day):
    [restore] = day.cleared.restores
    assert RULE in restore
    assert f'"{REASON}"' in restore
    assert "recall_past_conversation" in restore
    assert BEFORE_CLEAR not in day.cleared.text
    assert TASK not in day.cleared.text


def test_clear_opens_a_new_segment_of_the_same_family(day):
    before, after = prompt_turn(day.turns, BEFORE_CLEAR), prompt_turn(day.turns, AFTER_CLEAR)
    assert before["family"] == after["family"]
    assert before["segment"] != after["segment"]


def test_a_timer_s_prompt_is_a_heartbeat(day):
    assert [turn["kind"] for turn in holding(day.turns, TIMER)] == ["heartbeat"]


def test_after_uninstall_nothing_is_given_or_recorded(day):
    assert day.uninstalled.restores == []
    assert "mcp__continuity" not in day.uninstalled.text
    assert day.turns_after_uninstall == day.turns
