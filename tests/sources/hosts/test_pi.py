import json
from pathlib import Path

import pytest

from tests.sources.histories import (
    events,
    followed,
    pi_chat,
    pi_message,
    pi_session,
    reasons,
    said,
    texts,
    turns,
    write,
)


def test_calls_results_shell_commands_and_compactions(memory, tmp_path):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make"}}
    entries = [
        pi_message("user", "Build it"),
        {"type": "model_change"},
        {
            "type": "message",
            "message": {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, call]},
        },
        pi_message("toolResult", "no rule", toolCallId="c", isError=True),
        {"type": "message", "message": {"role": "bashExecution", "command": "ls", "output": "a"}},
        {"type": "custom_message", "content": "injected"},
        {"type": "compaction", "summary": "So far."},
        pi_message("assistant", "Half a tho", stopReason="aborted"),
    ]
    report = memory.import_paths(write(tmp_path / "s.jsonl", pi_session(entries)))
    assert [kind for _, kind, _ in said(memory)] == ["message", "message", "command", "message", "interruption"]
    assert (turns(memory)[1].tools[0].output, turns(memory)[1].tools[0].error) == ("no rule", True)
    assert (len(events(memory, "context_compacted")), report.skipped, report.formats) == (1, 0, {"pi": 1})


def test_a_call_in_a_reply_that_broke_off_did_not_succeed(memory, tmp_path):
    call = {"type": "toolCall", "id": "c", "name": "edit", "arguments": {"path": "a.py"}}
    entry = {"type": "message", "message": {"role": "assistant", "content": [call], "stopReason": "error"}}
    memory.import_paths(write(tmp_path / "s.jsonl", pi_session([entry])))
    assert turns(memory)[0].tools[0].error


def test_two_sessions_may_use_the_same_entry_ids(memory, tmp_path):
    for name in ("p1", "p2"):
        memory.import_paths(write(tmp_path / f"{name}.jsonl", pi_session(pi_chat("ok"), name)))
    assert texts(memory) == ["ok", "ok"]


def test_a_version_1_file_that_pi_gives_ids_is_not_imported_again(memory, tmp_path):
    header, *entries = pi_session(pi_chat("one", "two", "three"))
    without_ids = [{name: entry[name] for name in ("type", "timestamp", "message")} for entry in entries[:2]]
    memory.import_paths(write(tmp_path / "s.jsonl", [header, *without_ids]))
    memory.import_paths(write(tmp_path / "s.jsonl", [header, *entries]))
    assert texts(memory) == ["one", "two", "three"]


def test_a_branch_abandons_and_a_fork_shares(memory, tmp_path):
    original = pi_session([*pi_chat("one", "two", "three", "four"), pi_message("user", "three b") | {"parentId": "e2"}])
    path = write(tmp_path / "in" / "first.jsonl", original)
    header, *_, own = pi_session(
        [*pi_chat("one", "two"), pi_message("user", "elsewhere") | {"id": "f"}], "p2", 90, parentSession=str(path)
    )
    write(tmp_path / "in" / "fork.jsonl", [header, *original[1:3], own])
    memory.import_paths(tmp_path / "in")
    assert followed(memory) == ["one", "two", "three b", "elsewhere"]
    assert reasons(memory) == [("session:p1", "initial"), ("session:p2", "fork")]


SKILL = '<skill name="deploy" location="/skills/deploy/SKILL.md">\nNever deploy on Fridays.\n</skill>'
FILES = '<file name="/w/a.xml">\n<file name="x">\n</file>\n\n</file>\n<file name="/w/b.png"></file>\n'
PASTE = 'Why?\n<checkstyle>\n<file name="/src/A.java">\n<error/>\n</file>\n</checkstyle>'


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (f"{SKILL}\n\nship it", "/skill:deploy ship it"),
        (SKILL, "/skill:deploy"),
        (f"{FILES}Compare these.", "@/w/a.xml @/w/b.png Compare these."),
        (f"piped in{FILES}", "piped in @/w/a.xml @/w/b.png"),
        (PASTE, PASTE),
    ],
)
def test_a_skill_or_a_file_is_not_the_persons_words(memory, tmp_path, written, typed):
    memory.import_paths(write(tmp_path / "s.jsonl", pi_session(pi_chat(written))))
    assert said(memory) == [("user", "message", typed)]


def test_a_retry_and_a_note_of_usage_are_bookkeeping(memory, tmp_path):
    entries = [*pi_chat("one"), {"type": "context_edit", "targetId": "e1"}, {"type": "usage"}]
    assert memory.import_paths(write(tmp_path / "s.jsonl", pi_session(entries))).skipped == 0


def test_a_fork_does_not_repeat_an_interruption(memory, tmp_path):
    original = pi_session([*pi_chat("one"), pi_message("assistant", "", stopReason="aborted")])
    path = write(tmp_path / "in" / "first.jsonl", original)
    write(tmp_path / "in" / "fork.jsonl", [*pi_session([], "p2", 90, parentSession=str(path)), *original[1:]])
    memory.import_paths(tmp_path / "in")
    assert texts(memory) == ["one", "[Interrupted by the user]"]


def test_a_bare_import_follows_the_sessions_to_where_they_were_moved(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "moved"))
    settings = write(Path.home() / ".pi/agent/settings.json", [])
    settings.write_text(json.dumps({"sessionDir": "~/kept"}), encoding="utf-8-sig")
    write(tmp_path / "moved" / "a.jsonl", pi_session(pi_chat("one")))
    write(Path.home() / "kept" / "b.jsonl", pi_session(pi_chat("two"), "p2", 60))
    memory.import_paths()
    assert texts(memory) == ["one", "two"]


def test_a_skill_in_pis_folder_is_no_handoff(memory, tmp_path):
    write(tmp_path / ".pi/agent/sessions/s.jsonl", pi_session(pi_chat("one")))
    write(tmp_path / ".pi/agent/skills/deploy/SKILL.md", []).write_text("# Deploy\n\nNever on Fridays.\n")
    assert memory.import_paths(tmp_path / ".pi").formats == {"pi": 1}
