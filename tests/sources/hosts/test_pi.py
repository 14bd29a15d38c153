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
