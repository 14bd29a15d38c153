import json

import pytest
import zstandard

from tests.service.hosts.agents import git, repository
from tests.sources.histories import (
    DIRECTORY,
    ClaudeSession,
    codex_message,
    codex_rollout,
    events,
    followed,
    iso,
    reasons,
    said,
    texts,
    turns,
    write,
)

ITEMS = [
    codex_message("developer", "Be careful."),
    codex_message("user", f"<environment_context>\n<cwd>{DIRECTORY}</cwd>\n</environment_context>"),
    codex_message("user", "# AGENTS.md instructions for /gone/tidepool\nUse tabs."),
    codex_message("user", "# Context from my IDE setup:\n## Active file: a.py\n## My request for Codex:\nFix the test"),
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "name": "shell", "call_id": "c1", "arguments": '{"command": ["pytest"]}'},
    {"type": "function_call_output", "call_id": "c1", "output": '{"output": "1 failed", "metadata": {"exit_code": 1}}'},
    codex_message("assistant", "It is fixed."),
]
BARE = [{"id": "t1", "timestamp": iso(0), "instructions": None}, {"record_type": "state"}, *ITEMS]
ENVELOPED = codex_rollout([*ITEMS, ("event_msg", {"type": "agent_message", "message": "It is fixed."})])
COMPLETED = ("event_msg", {"type": "item_completed", "item": {"type": "AgentMessage", "id": "i"}})
PAGINATED = [line | {"ordinal": number} for number, line in enumerate(codex_rollout([*ITEMS, COMPLETED]))]


def chat(*lines):
    return [codex_message("assistant" if number % 2 else "user", line) for number, line in enumerate(lines)]


@pytest.mark.parametrize("lines", [BARE, ENVELOPED, PAGINATED], ids=["bare", "enveloped", "paginated"])
def test_every_form_gives_the_same_turns(memory, tmp_path, lines):
    report = memory.import_paths(write(tmp_path / "rollout.jsonl", lines))
    assert said(memory) == [
        ("user", "message", "Fix the test"),
        ("assistant", "message", ""),
        ("assistant", "message", "It is fixed."),
    ]
    [tool] = turns(memory)[1].tools
    assert (tool.name, tool.input, tool.output, tool.error) == ("shell", {"command": ["pytest"]}, "1 failed", True)
    assert (report.projects, report.skipped) == ((DIRECTORY,), 0)
    assert all(turn.time < 1_750_000_000_000 for turn in turns(memory))


@pytest.mark.parametrize(
    ("output", "error", "rejected"),
    [
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\nboom", True, False),
        ("Chunk ID: 1\nProcess exited with code 0\nOutput:\nExit code: 1", False, False),
        ([{"type": "input_text", "text": "fine"}], False, False),
        ("exec command rejected by user", False, True),
    ],
)
def test_a_result_says_whether_the_call_failed(memory, tmp_path, output, error, rejected):
    result = {"type": "function_call_output", "call_id": "c1", "output": output}
    memory.import_paths(write(tmp_path / "rollout.jsonl", codex_rollout([ITEMS[5], result])))
    [tool] = turns(memory)[0].tools
    assert (tool.error, tool.rejected) == (error, rejected)


def test_a_compaction_repeats_nothing_and_a_rollback_abandons(memory, tmp_path):
    compacted = ("compacted", {"message": "So far.", "replacement_history": chat("one")})
    rollback = ("event_msg", {"type": "thread_rolled_back", "num_turns": 1})
    items = [*chat("one", "two"), compacted, *chat("three", "four"), rollback, *chat("three b")]
    memory.import_paths(write(tmp_path / "rollout.jsonl", codex_rollout(items)))
    assert followed(memory) == ["one", "two", "three b"]
    assert len(events(memory, "context_compacted")) == 1


def test_a_fork_stores_only_what_is_its_own(memory, tmp_path):
    day = tmp_path / "sessions" / "2025" / "03"
    write(day / "03" / "rollout-a-t1.jsonl", codex_rollout(chat("one", "two", "three", "four")))
    write(
        day / "04" / "rollout-b-t2.jsonl",
        codex_rollout(chat("one", "two", "other", "four"), "t2", 60, forked_from_id="t1"),
    )
    memory.import_paths(tmp_path / "sessions")
    assert texts(memory) == ["one", "two", "three", "four", "other", "four"]
    assert reasons(memory) == [("session:t1", "initial"), ("session:t2", "fork")]


def test_a_subagent_joins_the_thread_that_spawned_it(memory, tmp_path):
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    write(tmp_path / "in" / "b.jsonl", codex_rollout(chat("Audit it", "Delegating.")))
    write(tmp_path / "in" / "a.jsonl", codex_rollout(chat("List the loops", "Three."), "t2", 30, source=spawn))
    memory.import_paths(tmp_path / "in")
    assert texts(memory, "role = 'user'") == ["Audit it"]
    assert len({turn.segment for turn in turns(memory)}) == 1


def test_a_compressed_rollout_is_the_same_rollout(memory, tmp_path):
    packed = tmp_path / "rollout.jsonl.zst"
    packed.write_bytes(zstandard.compress("\n".join(map(json.dumps, ENVELOPED)).encode()))
    assert memory.import_paths(packed).new == 3
    assert memory.import_paths(write(tmp_path / "rollout.jsonl", ENVELOPED)).new == 0


@pytest.mark.parametrize("claude_first", [False, True])
def test_work_begun_in_codex_shares_its_project_with_claude_code(memory, tmp_path, claude_first):
    noted = {"repository_url": "git@example.org:crew/tidepool.git", "branch": "main"}
    session = ClaudeSession(start=500)
    session.chat("Carry on", "Carrying on.")
    paths = [
        write(tmp_path / "rollout.jsonl", codex_rollout(chat("Pick a queue", "pg-boss."), git=noted)),
        session.save(tmp_path),
    ]
    for path in reversed(paths) if claude_first else paths:
        memory.import_paths(path)
    assert len(memory.segments(project="example.org/crew/tidepool")) == len(memory.segments(project=DIRECTORY)) == 2


@pytest.mark.parametrize(
    ("remote", "project"),
    [("git@example.org:crew/forge.git", "example.org/crew/tidepool"), ("short:tidepool", "short/tidepool")],
    ids=["another repository", "another spelling"],
)
def test_the_remote_that_codex_noted_outweighs_what_is_in_the_folder_now(memory, tmp_path, remote, project):
    folder = repository(tmp_path / "scratch", remote=remote)
    git(folder, "config", "url.https://example.org/crew/.insteadOf", "short:")
    noted = {"repository_url": "https://example.org/crew/tidepool"}
    rollout = codex_rollout(chat("Pick a queue", "pg-boss."), cwd=str(folder), git=noted)
    assert memory.import_paths(write(tmp_path / "rollout.jsonl", rollout)).projects == (project,)
    assert bool(memory.segments(project=str(folder))) == (project == "short/tidepool")
