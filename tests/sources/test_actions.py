"""What tool calls did, as a restore tells it, whichever host made them."""

import json

import pytest

from continuity import ContinuityError
from continuity.analysis.actions.scripts import calls_in_script
from continuity.projections.derived.actions import actions_in
from tests.sources.histories import (
    ClaudeSession,
    append,
    codex_call,
    codex_message,
    codex_rollout,
    iso,
    turns,
    write,
)

PYTEST = 'text(await tools.exec_command({cmd: "pytest -q"}))'
REMOVE = 'text(await tools.exec_command({cmd:"rm -f ledger.db", sandbox_permissions:"require_escalated"}))'
PATCH = 'const patch = "*** Begin Patch\\n*** Update File: tide.py\\n*** End Patch";\nawait tools.apply_patch(patch);\n'
RECALL = 'text(await tools.mcp__continuity__recall_past_conversation({query: "tides"}));'
NO_END = "no end seen"
NO_RESULT = "`pytest -q` has no result in the record; outcome unknown"


def printed(*values, state="completed"):
    texts = [
        f"Script {state}\nWall time 0.1 seconds\nOutput:\n",
        *(each if isinstance(each, str) else json.dumps(each) for each in values),
    ]
    return [{"type": "input_text", "text": text} for text in texts]


def ran(command, status, output="", process="7"):
    fields = {"id": f"exec-{process}", "process_id": process, "exit_code": status, "aggregated_output": output}
    return {"type": "CommandExecution", "command": ["/bin/bash", "-lc", command], **fields}


def direct(state, output=""):
    return f"Chunk ID: 1\nWall time: 1.0 seconds\nProcess {state}\nOriginal token count: 1\nOutput:\n{output}"


def restored(memory, family="t1", **options):
    return memory.restore(family=family, after="compaction", **options).text


def without_refusals(text):
    return "\n".join(line for line in text.splitlines() if "was refused, and did not run" not in line)


def actions(memory):
    return [action for turn in turns(memory) for action in actions_in(turn)]


@pytest.fixture(params=["whole", "line by line"])
def codex(request, memory, tmp_path):
    def restore_after(*items):
        lines = codex_rollout([codex_message("user", "Mend the tides"), *items])
        path = write(tmp_path / "rollout.jsonl", [])
        for part in [lines] if request.param == "whole" else ([line] for line in lines):
            append(path, part)
            assert not memory.import_paths(path).warnings
        return restored(memory)

    return restore_after


def test_items_tell_what_a_script_ran(codex, memory):
    script = 'for (const cmd of list) await tools.exec_command({cmd}); if (no) await tools.exec_command({cmd: "halt"})'
    changed = {"type": "FileChange", "id": "exec-1", "status": "completed", "changes": {"/gone/tidepool/tide.py": {}}}
    failed = {"type": "FileChange", "id": "exec-2", "status": "failed", "changes": {"moon.py": {}}}
    text = codex(*codex_call("exec", script, printed(), changed, failed, ran("pytest -q", 3, "boom")))
    assert '`pytest -q` failed: "boom"' in text
    assert "first:\ntide.py\n" in text
    assert "halt" not in text
    assert actions(memory)[-1].exit_status == 3


def test_without_items_the_script_tells(codex):
    plan = "await tools.update_plan({plan: [{step: 'Fix the moon', status: 'in_progress'}]});"
    text = codex(*codex_call("exec", PATCH + plan + PYTEST, printed({"exit_code": 1, "output": "boom"})))
    assert '`pytest -q` failed: "boom"' in text
    assert "first:\ntide.py" in text
    assert "in progress: Fix the moon" in text


def test_a_check_whose_status_was_not_seen_has_not_passed(codex, memory):
    assert NO_RESULT in codex(*codex_call("exec", PYTEST, printed("collecting")))
    assert actions(memory)[0].exit_status is None


@pytest.mark.parametrize(
    "call",
    [
        codex_call("exec", REMOVE, "aborted by user after 1.9s"),
        codex_call("exec", REMOVE, printed(), ran("rm -f ledger.db", -1) | {"status": "declined"}),
        codex_call("exec", REMOVE, printed('Script error:\nexec_command failed: Rejected("no")', state="failed")),
        codex_call("exec_command", {"cmd": "rm -f ledger.db"}, 'exec_command failed for `rm`: Rejected("no")'),
        codex_call("exec", REMOVE, printed(), ran("rm -f ledger.db", None) | {"status": "failed", "process_id": None}),
        codex_call("exec_command", {"cmd": "rm -f ledger.db"}, "`rm` rejected: blocked by policy"),
        codex_call("exec_command", {"cmd": "rm -f ledger.db"}, "Command blocked by PreToolUse hook: not today"),
        codex_call("exec_command", {"cmd": "rm -f ledger.db"}, "This action was rejected due to unacceptable risk."),
        codex_call("apply_patch", "*** Begin Patch\n*** Add File: rm -f", "patch rejected: outside of the project"),
    ],
    ids=["escape", "declined", "thrown", "direct", "never started", "policy", "hook", "reviewer", "patch"],
)
def test_a_refused_command_never_ran(codex, memory, call):
    assert "rm -f" not in without_refusals(codex(*call))
    assert turns(memory)[-1].tools[0].rejected


@pytest.mark.parametrize(
    "call",
    [
        codex_call("exec_command", {"cmd": "pytest -q"}, "Words of a later version."),
        codex_call("exec_command", {"cmd": "pytest -q"}, "command timed out after 9000 milliseconds"),
        codex_call("exec", PYTEST, printed(), ran("pytest -q", None) | {"status": "in_progress"}),
    ],
)
def test_a_command_with_no_exit_status_has_not_passed(codex, call):
    text = codex(*call)
    assert "`pytest -q`" in text
    assert "passed" not in text


@pytest.mark.parametrize(
    ("error", "marks", "has_run"),
    [
        ("Permission to use Bash with command pytest has been denied.", {}, False),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, False),
        ("[Request interrupted by user for tool use]", {}, False),
        ("Not on Fridays.", {"toolDenialKind": "permission-rule"}, False),
        ("Exit code 1\nPermission to use sudo was denied", {}, True),
    ],
)
def test_a_check_that_claude_code_kept_from_running_has_not_failed(memory, tmp_path, error, marks, has_run):
    session = ClaudeSession()
    session.user("Mend the tides")
    session.call("Bash", {"command": "pytest"})
    session.result(error, is_error=True, **marks)
    memory.import_paths(session.save(tmp_path))
    assert ("`pytest`" in without_refusals(restored(memory, "s1"))) == has_run


def test_what_ran_before_a_refusal_still_counts(codex, memory):
    text = codex(*codex_call("exec", f"{PYTEST}\n{REMOVE}", "aborted by user after 2s", ran("pytest -q", 0)))
    assert "`pytest -q` passed" in text
    assert "rm -f" not in without_refusals(text)
    assert not turns(memory)[-1].tools[0].rejected


STARTED = codex_call("exec", PYTEST, printed({"session_id": 7, "output": ""}))
POLL = 'text(await tools.write_stdin({session_id: 7, chars: ""}))'
ENDED = printed({"exit_code": 1, "output": "boom"})
ITEM = ran("pytest -q", 1, "boom")
YIELDED = codex_call("exec", PYTEST, printed(state="running with cell ID 2"))


@pytest.mark.parametrize(
    "items",
    [
        [
            *codex_call("exec_command", {"cmd": "pytest -q"}, direct("running with session ID 7")),
            *codex_call("write_stdin", {"session_id": 7}, direct("running with session ID 7", "boom")),
            *codex_call("write_stdin", {"session_id": 7}, direct("exited with code 1")),
        ],
        [*STARTED, *codex_call("exec", POLL, ENDED)],
        [*STARTED, *codex_call("exec", POLL, ENDED, ITEM)],
        [*STARTED, ("event_msg", {"type": "item_completed", "item": ITEM}), *codex_call("view_image", {}, "ok")],
        [
            *codex_call("exec_command", {"cmd": "pytest -q"}, direct("running with session ID 7")),
            ("event_msg", ITEM | {"type": "exec_command_end", "id": None, "call_id": "c"}),
            *codex_call("view_image", {}, "ok"),
        ],
        [*YIELDED, *codex_call("wait", {"cell_id": "2"}, ENDED)],
        [*YIELDED, *codex_call("wait", {"cell_id": "2"}, printed(), ITEM)],
    ],
    ids=["direct", "script", "script and item", "item alone", "event alone", "wait", "wait and item"],
)
def test_a_poll_is_joined_to_its_command(codex, items):
    text = codex(*items)
    assert text.count("`pytest -q`") == 1
    assert '`pytest -q` failed: "boom"' in text
    assert NO_END not in text


def test_a_command_that_still_runs_has_not_passed(codex):
    assert f"{NO_END}: `pytest -q`" in codex(*STARTED)


def test_scripts_side_by_side_each_get_their_own_items(codex, memory):
    first = codex_call(
        "exec", 'await tools.exec_command({cmd: "ls"})', printed(), ran("ls", 0, process="6"), call_id="a"
    )
    second = codex_call("exec", PYTEST, printed(), ITEM, call_id="b")
    codex(*(record for pair in zip(first, second, strict=True) for record in pair))
    assert [(action.command, action.exit_status) for action in actions(memory)] == [("ls", 0), ("pytest -q", 1)]


@pytest.mark.parametrize(
    "script", [RECALL, RECALL + PYTEST, 'text(await tools.exec_command({cmd: "continuity recall tides"}))']
)
def test_own_output_is_not_stored_from_a_script(codex, memory, script):
    codex(*codex_call("exec", script, printed({"structuredContent": {"hits": [{"content": "walnut"}]}})))
    assert "walnut" not in str(turns(memory))


def test_actions_are_scrubbed_forgotten_and_merged_like_the_rest(codex, memory, used_store, tmp_path):
    item = ran("deploy walnut --password hunter2hunter2", 4711, "walnut is down")
    assert "`deploy walnut" in codex(*codex_call("exec", "await tools.exec_command(next)", printed(), item))
    assert "hunter2" not in str(turns(memory))
    other = used_store("other")
    other.import_paths(memory.export(tmp_path / "before.jsonl").path)
    assert "`deploy walnut" in restored(other)

    memory.forget("walnut")
    memory.forget("4711")
    other.import_paths(memory.export(tmp_path / "after.jsonl").path)
    for store in (memory, other):
        assert "`deploy [forgotten]" in restored(store)
        assert "walnut" not in str(turns(store))
        assert actions(store)[0].exit_status is None


def test_an_outcome_counts_from_when_it_arrived(codex, memory):
    codex(*codex_call("exec", PYTEST, printed(), ITEM))
    assert NO_RESULT in restored(memory, as_of=iso(3))


def test_every_file_of_a_patch_too_long_to_store_is_kept(codex):
    patch = "".join(f"*** Update File: {name}.py\n" + "+line\n" * 900 for name in "abc")
    assert "c.py, b.py, a.py" in codex(*codex_call("apply_patch", patch, "Done"))


def test_calls_from_a_runtime_get_the_same_shape(memory):
    tools = [
        {"name": "exec", "input": REMOVE, "output": "aborted by user after 1.9s"},
        {"name": "exec", "input": "make test", "output": "Exit code 2\nboom", "error": True},
    ]
    memory.record_turn("t1", "assistant", "Trying.", tools=tools)
    told = [(action.command, action.rejected, action.exit_status) for action in actions(memory)]
    assert told == [("rm -f ledger.db", True, None), ("make test", False, 2)]
    with pytest.raises(ContinuityError, match="a tool call has name"):
        memory.record_turn("t1", "assistant", "", tools=[{"name": "x", "actions": [{}]}])


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        (
            "// tools.no()\nconst a = 'tools.no()'; tools['x']({a, \"b\": `1\\n2`})",
            [("x", {"a": "tools.no()", "b": "1\n2"})],
        ),
        (
            "await Promise.all([tools.x({a: f(1, 2) + 'b', c: 3}), tools.y()])",
            [("x", {"a": None, "c": 3}), ("y", None)],
        ),
        ("const r = await tools.x('\\u00e9'); tools.y({cut: 'of", [("x", "é")]),
        ("tools.x(" + "[{(" * 5_000, []),
    ],
    ids=["literals", "expressions", "cut off", "deep"],
)
def test_a_script_is_read_without_running_it(script, calls):
    assert calls_in_script("exec", script) == calls


def notice(status, summary):
    told = f"<task-id>b7</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>"
    return f"<task-notification>\n{told}\n</task-notification>"


@pytest.mark.parametrize(
    ("end", "told"),
    [
        (notice("failed", "Failed with exit code 2"), "`pytest` failed"),
        (notice("completed", "Completed (exit code 0)"), "`pytest` passed"),
        (notice("killed", "Stopped"), "outcome unknown"),
        ("<status>failed</status>\n<exit_code>1</exit_code>\n<stdout>\nboom\n</stdout>", '`pytest` failed: "boom"'),
        ("<status>running</status>", NO_END),
    ],
)
def test_a_background_command_ends_with_a_notice_or_a_poll(memory, tmp_path, end, told):
    session = ClaudeSession()
    session.user("Test it")
    session.call("Bash", {"command": "pytest", "run_in_background": True})
    session.result("Command running in background with ID: b7. Output is being written to: b7.output")
    if end.startswith("<status>"):
        session.call("BashOutput", {"bash_id": "b7"})
        session.result(end)
    else:
        session.user(end)
    memory.import_paths(session.save(tmp_path))
    text = restored(memory, "s1")
    assert told in text
    assert (NO_END in text) == (told == NO_END)


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        ("User has approved your plan.", "approved: Tides / 1. Add the moon / 2. Drop the sun"),
        ("User has approved your plan.\n\n## Approved Plan (edited by user):\nKeep the sun", "approved: Keep the sun"),
        ("The user doesn't want to proceed with this tool use.", None),
    ],
)
def test_a_plan_is_restored_once_it_is_approved(memory, tmp_path, result, shown):
    session = ClaudeSession()
    session.user("Plan it")
    session.call("ExitPlanMode", {"plan": "# Tides\n1. Add the moon\n" + "Detail.\n" * 500 + "2. Drop the sun"})
    session.result(result, is_error=shown is None)
    memory.import_paths(session.save(tmp_path))
    text = restored(memory, "s1")
    assert shown in text if shown else "Tides" not in text
