"""Subagents, undo, forks and /clear in Gemini CLI and OpenCode."""

from tests.real_hosts.harness.gemini_cli import GeminiCli
from tests.real_hosts.harness.opencode import OpenCode
from tests.real_hosts.harness.replies import Call, Say
from tests.real_hosts.stored import prompt_turn

TASK, DELEGATED, UNDONE, NEXT = "Round the totals.", "Count the old lines.", "Drop the ledger table.", "Add a report."
RULE = "Keep every amount in cents."


def typed(turns):
    return [turn["content"] for turn in turns if turn["role"] == "user"]


def test_opencode_s_subagent_undo_and_fork(new_project):
    with new_project("undo") as (machine, project):
        host = OpenCode(machine, project)
        host.install()
        machine.continuity("remember", RULE, "--everywhere")
        host.open()
        in_subagent = machine.model.script(DELEGATED, Say("There is one."))
        task = Call("task", {"description": "Count", "prompt": DELEGATED, "subagent_type": "general"})
        host.type(TASK, task, Say("Rounded."))
        host.type(UNDONE, Say("Dropped."))
        assert UNDONE in typed(machine.turns())
        host.undo()
        host.type(NEXT, Say("Added."))
        host.fork()
        host.compact()
        [request] = host.type("Go on in the fork.", Say("Going on."))
        host.quit()
        turns = machine.turns()

    assert RULE in in_subagent[0].restore
    assert typed(turns) == [TASK, UNDONE, NEXT, "Go on in the fork."]
    assert [turn["content"] for turn in turns if turn["abandoned"]] == [UNDONE, "Dropped."]
    assert (TASK in request.restore, NEXT in request.restore, UNDONE in request.restore) == (True, True, False)


def test_gemini_cli_s_subagent_rewind_and_clear(new_project):
    with new_project("rewind") as (machine, project):
        host = GeminiCli(machine, project)
        host.install()
        machine.continuity("remember", RULE, "--everywhere")
        host.open()
        machine.model.script(DELEGATED, Call("complete_task", {"result": {"response": "There is one."}}))
        host.type(TASK, Call("invoke_agent", {"agent_name": "generalist", "prompt": DELEGATED}), Say("Rounded."))
        host.type(UNDONE, Say("Dropped."))
        host.rewind(UNDONE)
        host.type(NEXT, Say("Added."))
        host.clear()
        [request] = host.type("Start afresh.", Say("Ready."))
        host.quit()
        turns, segments = machine.turns(), machine.rows("select reason from segments")

    assert typed(turns) == [TASK, UNDONE, NEXT, "Start afresh."]
    assert [turn["content"] for turn in turns if turn["abandoned"]] == [UNDONE, "Dropped."]
    assert [turn["session"] for turn in turns if turn["content"] == DELEGATED] == [prompt_turn(turns, TASK)["session"]]
    assert (RULE in request.restore, TASK in request.text) == (True, False)
    assert sorted(each["reason"] for each in segments) == ["initial", "reset"]
