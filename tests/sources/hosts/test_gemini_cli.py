import json
from hashlib import sha256
from pathlib import Path

import pytest

from tests.sources.histories import DIRECTORY, append, events, iso, texts, turns, write

SESSION = "5e551011-0000-4000-8000-000000000000"
HEADER = {"sessionId": SESSION, "projectHash": sha256(DIRECTORY.encode()).hexdigest(), "startTime": iso(0)}
HOOK_TEXT = "<hook_context>&lt;continuity-record&gt;An old walnut.&lt;/continuity-record&gt;</hook_context>"
TOUCH = {"$set": {"lastUpdated": iso(0)}}


def user(name, at, *parts, **fields):
    return {"id": name, "timestamp": iso(at), "type": "user", "content": [{"text": each} for each in parts], **fields}


def reply(name, at, content="", *calls):
    return {"id": name, "timestamp": iso(at), "type": "gemini", "content": content, "toolCalls": list(calls)}


def call(name, arguments, status="scheduled", call_id="c", **response):
    result = {"result": [{"functionResponse": {"response": response}}]} if response else {}
    return {"id": call_id, "name": name, "args": arguments, "status": status, "timestamp": iso(9), **result}


def shell(status, **response):
    return call("run_shell_command", {"command": "pytest"}, status, **response)


def compression(at, *kept):
    return [
        {"$set": {"sessionId": SESSION}},
        user(f"summary{at}", at, "So far: tides."),
        reply(f"canned{at}", at, [{"text": "Got it. Thanks for the additional context!"}]),
        *(each | {"id": f"copy-of-{each['id']}", "timestamp": iso(at)} for each in kept),
        {"$patch": {"removeIds": [each["id"] for each in kept]}},
    ]


@pytest.fixture
def chats():
    folder = Path.home() / ".gemini/tmp/tidepool/chats"
    folder.mkdir(parents=True)
    (folder.parent / ".project_root").write_text(DIRECTORY)
    return folder


@pytest.fixture(params=["whole", "line by line"])
def played(request, memory, chats):
    def play(*records):
        lines, path = [HEADER, *records], write(chats / "session-2025-03-03T09-00-5e551011.jsonl", [])
        for part in [lines] if request.param == "whole" else ([line] for line in lines):
            append(path, part)
            assert not memory.import_paths().warnings
        return memory.restore(family=SESSION, after="compaction").text

    return play


def test_only_what_was_typed_is_the_persons(played, memory):
    files = "\n--- Content from referenced files ---", "Never ship on Fridays."
    ran = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\ntide.py\n```"
    played(
        user("opener", 1, "<session_context>\nToday is Monday.\n</session_context>"),
        user("start", 2, HOOK_TEXT),
        user("a", 3, f"{HOOK_TEXT}\n\nRead @notes.md", *files, HOOK_TEXT),
        user("b", 4, "Review it. Never approve.", displayContent=[{"text": "/review now"}]),
        user("c", 5, ran),
        user("d", 6, "Please continue."),
        reply("e", 7, [{"text": "Hm.", "thought": True}, {"text": "Read."}]),
    )
    assert [(turn.role, turn.kind, turn.content) for turn in turns(memory)] == [
        ("user", "message", "Read @notes.md"),
        ("user", "command", "/review now"),
        ("user", "command", "! ls"),
        ("system", "notice", "Please continue."),
        ("assistant", "message", "Read."),
    ]
    assert {turn.project for turn in turns(memory)} == {DIRECTORY}


@pytest.mark.parametrize(
    ("ended", "told"),
    [
        (shell("success", output="Output: ok\nProcess Group PGID: 7"), "`pytest` passed"),
        (
            shell(
                "success",
                output=f"<untrusted_context>\nOutput: boom\nExit Code: 1\nProcess Group PGID: 7\n"
                f"</untrusted_context>{HOOK_TEXT}",
            ),
            '`pytest` failed: "boom"',
        ),
        (shell("success", output="Output: boom\nExit Code: 2\nSignal: (none)\nProcess Group PGID: 7"), "failed"),
        (shell("success", output="Output: ..\nSignal: 9\nProcess Group PGID: 7"), "was stopped"),
        (shell("success", output="Output too large. Showing its start."), "outcome unknown"),
        (shell("success", output="Command was automatically cancelled because it took too long."), "timed out"),
        (shell("success", output="Command moved to background (PID: 7). Output hidden."), "no end seen"),
        (shell("cancelled", error="[Operation Cancelled] Reason: User cancelled operation"), "was stopped"),
        (shell("cancelled", error="[Operation Cancelled] Reason: User denied execution."), "did not run"),
        (shell("error", error='Tool execution for "Shell" denied by policy.'), "did not run"),
    ],
)
def test_a_reply_that_is_written_again_is_one_turn_with_its_commands_true_outcome(played, memory, ended, told):
    versions = [reply("r", 2, "Testing.", *calls) for calls in ([], [shell("scheduled")], [ended], [ended])]
    text = played(user("u", 1, "Mend the tides."), TOUCH, *versions)
    assert told in text
    assert ("passed" in text) == ("passed" in told)
    assert [(turn.content, len(turn.tools)) for turn in turns(memory)] == [("Mend the tides.", 0), ("Testing.", 1)]
    assert "walnut" not in str(turns(memory))


def test_edits_plans_and_answers_reach_the_restore_and_its_own_tools_do_not(played, memory):
    calls = (
        call("replace", {"file_path": "tide.py"}, "success", "a", output="Done."),
        call(
            "write_todos", {"todos": [{"description": "Fix the moon", "status": "pending"}]}, "success", "b", output="."
        ),
        call("mcp_continuity_show_turns", {"mark": "t1"}, "success", "c", output="walnut"),
        call(
            "ask_user", {"questions": [{"question": "Which port?"}]}, "success", "d", output='{"answers":{"0":"Brest"}}'
        ),
    )
    text = played(user("u", 1, "Mend the tides."), reply("r", 2, "", *calls))
    assert [part for part in ("tide.py", "Fix the moon", "Brest", "Which port?") if part not in text] == []
    assert "walnut" not in str(turns(memory))


def test_a_compression_loses_and_repeats_nothing_and_a_rewind_may_name_a_copy(played, memory):
    kept = user("u2", 3, "Drop the table."), reply("r2", 4, "Dropped.")
    played(
        *(user("u1", 1, "Mend the tides."), TOUCH, reply("r1", 2, "Mended."), *kept),
        *compression(10, *kept),
        *(user("u3", 11, "Drop the table."), TOUCH, reply("r3", 12, "It is gone.")),
        {"$rewindTo": "copy-of-u2"},
        user("u4", 13, "Keep the table."),
    )
    assert texts(memory, "role = 'user'") == [
        "Mend the tides.",
        "Drop the table.",
        "Drop the table.",
        "Keep the table.",
    ]
    assert [turn.content for turn in memory.turns(SESSION)] == ["Mend the tides.", "Mended.", "Keep the table."]
    assert [each.summary for each in memory.compactions(SESSION)] == ["So far: tides."]


def test_an_older_versions_document_is_found_and_not_doubled_when_the_host_converts_it(memory, chats):
    (chats.parent / ".project_root").unlink()
    (Path.home() / ".gemini/projects.json").write_text(json.dumps({"projects": {DIRECTORY: "tidepool"}}))
    messages = [user("u", 1) | {"content": "Mend the tides."}, reply("r", 2, "Mended."), user("v", 3, "Thanks.")]
    (chats / "session-5e551011.json").write_text(json.dumps(HEADER | {"messages": messages}, indent=2))
    memory.import_paths()
    assert [(turn.project, turn.role) for turn in turns(memory)] == [
        (DIRECTORY, role) for role in ("user", "assistant", "user")
    ]
    write(chats / "session-5e551011.jsonl", [HEADER, *messages])
    assert memory.import_paths().new == 0


def test_a_subagent_and_a_file_with_no_header_join_their_session(memory, chats):
    write(chats / "session-09-00-5e551011.jsonl", [HEADER, user("u", 1, "Mend the tides.")])
    (chats / SESSION).mkdir()
    task = user("u", 2, "\n<loaded_context>Never ship.</loaded_context>", "Count the tides.")
    write(chats / SESSION / "b.jsonl", [HEADER | {"sessionId": "b", "kind": "subagent", "startTime": iso(2)}, task])
    memory.import_paths()
    assert [(turn.kind, turn.agent) for turn in turns(memory)] == [("message", None), ("delegation", "b")]
    write(chats / "session-09-00-1-5e551011.jsonl", [user("v", 3, "Go on.")])
    memory.import_paths()
    assert texts(memory) == ["Mend the tides.", "Count the tides.", "Go on."]
    assert len(events(memory, "segment_opened")) == 1


def test_a_record_of_an_unknown_kind_is_reported_and_costs_no_other(memory, chats):
    write(chats / "session-5e551011.jsonl", [HEADER, user("u", 1, "Hello."), {"$merge": 1}, user("v", 2, "Again.")])
    report = memory.import_paths()
    assert (report.skipped, texts(memory)) == (1, ["Hello.", "Again."])
    assert "$merge" in report.warnings[0]
