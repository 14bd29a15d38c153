import json

import pytest
import zstandard

from continuity.api.writing.importing import import_transcript
from tests.service.hosts.agents import git, repository
from tests.sources.histories import (
    DIRECTORY,
    ClaudeSession,
    append,
    codex_call,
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


def labelled(*blocks):
    content = [{"type": "input_text", "text": text} for _, text in blocks]
    labels = {"content_item_kinds": [label for label, _ in blocks]}
    return {"type": "message", "role": "user", "content": content, "internal_chat_message_metadata_passthrough": labels}


def typed(text):
    return codex_message("user", text)


def goal(text):
    return labelled(("user.goal", f'<codex_internal_context source="user_goal">\n{text}\n</codex_internal_context>'))


BROWSER = '<in-app-browser-context source="ambient-ui-state">\n- URL: /cart\n</in-app-browser-context>\n\n'
INIT = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nNever overwrite it."
PLAN = "PLEASE IMPLEMENT THIS PLAN:\n# Split the ledger"
BEAT = "<heartbeat>\n  <automation_id>ci</automation_id>\n</heartbeat>"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (labelled(("plugins.hint", "Try a plugin."), ("user.text", "Go on")), ("user", "message", "Go on")),
        *(
            (codex_message("user", typed), ("user", "message", typed))
            for typed in ("<skill> is not parsed", "<user_action> means what?", "<user_shell_command> is new")
        ),
        (codex_message("user", "<old_memories>\nTea.\n</old_memories>\nShip it"), ("user", "message", "Ship it")),
        (
            labelled(("unknown", "Warning: The maximum number of unified exec processes is 60"), ("unknown", "Go")),
            ("user", "message", "Go"),
        ),
        (labelled(("user.text", "<skill> is not parsed")), ("user", "message", "<skill> is not parsed")),
        (labelled(("unknown", "Go on"), ("unknown", "<skill>\nx</skill>")), ("user", "message", "Go on")),
        (labelled(("user.text", INIT)), ("user", "command", "/init")),
        (
            goal('User set the goal: "a \\"green\\" CI"\nUser set goal status: "active".'),
            ("user", "message", 'a "green" CI'),
        ),
        (goal('User set goal status: "paused".'), None),
        (typed(f"{BROWSER}## My request:\nShrink it"), ("user", "message", "Shrink it")),
        (typed("# Files mentioned by the user:\n## a.png\n## My request:\nAlign it"), ("user", "message", "Align it")),
        (typed("# Bug\n## My request:\nFix it"), ("user", "message", "# Bug\n## My request:\nFix it")),
        (typed(PLAN), ("system", "notice", PLAN)),
        (labelled(("user.text", BEAT)), ("system", "heartbeat", BEAT)),
        (typed("<heartbeat> is the wrong tag"), ("user", "message", "<heartbeat> is the wrong tag")),
        ({"type": "additional_tools", "tools": []}, None),
        (("token_usage_record", {}), None),
    ],
)
def test_only_what_the_person_typed_is_theirs(memory, tmp_path, message, expected):
    report = memory.import_paths(write(tmp_path / "rollout.jsonl", codex_rollout([message])))
    assert said(memory) == ([expected] if expected else [])
    assert not report.warnings


def test_answers_are_kept_with_their_questions_however_the_file_is_read(memory, tmp_path):
    questions = {"questions": [{"id": "db", "question": "Which store?"}, {"id": "when", "question": "When?"}]}
    given = {"answers": {"db": {"answers": ["Other", "user_note: DuckDB"]}, "when": {"answers": ["Today"]}}}
    later = json.dumps([{"question": "Which port?", "answer": "8080"}])
    items = [
        typed("Plan it"),
        *codex_call("request_user_input", questions, json.dumps(given)),
        typed(f"<send_user_message_question_reply>\n{later}\n</send_user_message_question_reply>"),
    ]
    path = write(tmp_path / "rollout.jsonl", [])
    for line in codex_rollout(items):
        append(path, [line])
        memory.import_paths(path)
    answers = [(turn.about, turn.content) for turn in turns(memory, "role = 'user' AND kind = 'answer'")]
    assert answers == [("Which store?", "Other\nDuckDB"), ("When?", "Today"), ("Which port?", "8080")]


@pytest.mark.parametrize(
    "whole",
    [
        ("event_msg", {"type": "thread_goal_updated", "goal": {"objective": "a < b"}}),
        typed('<codex_internal_context source="goal">\n<objective>\na &lt; b\n</objective></codex_internal_context>'),
    ],
)
def test_a_goal_too_long_for_its_message_is_stored_once_from_what_follows(memory, tmp_path, whole):
    path = write(tmp_path / "rollout.jsonl", [])
    for line in codex_rollout(
        [typed("Hello"), goal("User set the goal: [objective omitted; too long]."), whole, whole]
    ):
        append(path, [line])
        memory.import_paths(path)
    assert texts(memory, "role = 'user'") == ["Hello", "a < b"]


def test_a_subagents_task_is_kept_where_the_provider_does_not_encrypt_it(memory, tmp_path):
    header = {"type": "input_text", "text": "Message Type: NEW_TASK\nPayload:\n"}
    task = {"type": "agent_message", "content": [header, {"type": "encrypted_content", "encrypted_content": "Count."}]}
    memory.import_paths(
        write(tmp_path / "rollout.jsonl", codex_rollout([task], source={"subagent": {"thread_spawn": {}}}))
    )
    assert said(memory) == [("system", "delegation", "Count.")]


def test_a_compactions_summary_is_no_reply_and_later_keys_still_count_it(memory, tmp_path):
    lines = codex_rollout([*chat("one", "So far."), ("compacted", {"message": "So far."}), typed("two")])
    lines = [line | {"timestamp": iso(1)} for line in lines]
    lines[2]["metadata"] = {"compaction_output": True}
    memory.import_paths(write(tmp_path / "rollout.jsonl", lines))
    assert [(turn.content, turn.turn_id[-2:]) for turn in turns(memory)] == [("one", ".1"), ("two", ".4")]


def test_a_guardians_review_is_not_history(memory, tmp_path):
    review = codex_rollout(chat("Judge this.", "allow"), source={"subagent": {"other": "guardian"}})
    report = memory.import_paths(write(tmp_path / "rollout.jsonl", review))
    assert (report.new, report.warnings) == (0, ())


def saved(home, name, lines, first_ordinal=0):
    numbered = [line | {"ordinal": number} for number, line in enumerate(lines, first_ordinal)]
    return write(home / "sessions/2025/03/03" / f"rollout-2025-03-03T09-{name}.jsonl", numbered)


def test_a_fork_finds_its_original_in_the_archive(memory, tmp_path):
    codex = tmp_path / "codex"
    write(codex / "archived_sessions/rollout-a-t1.jsonl", codex_rollout(chat("one", "two")))
    saved(codex, "01-00-t2", codex_rollout(chat("one", "two", "other"), "t2", 60, forked_from_id="t1"))
    memory.import_paths(codex)
    assert texts(memory) == ["one", "two", "other"]


def base(rollout, ordinal):
    return {"history_base": {"thread_id": rollout, "end_ordinal_exclusive": ordinal}}


def test_a_rewind_abandons_what_it_left_before_anything_more_is_said(memory, tmp_path):
    saved(tmp_path, "00-00-t1", codex_rollout(chat("one", "two", "Drop the table", "Dropped")))
    rewound = saved(tmp_path, "01-00-t1_r1", codex_rollout([], start=60, **base("t1", 3)), 3)
    import_transcript(memory._store, str(rewound), 60)
    assert followed(memory) == ["one", "two"]
    assert texts(memory)[2:] == ["Drop the table", "Dropped"]
    assert "Drop" not in memory.restore(family="t1", after="compaction").text


@pytest.mark.parametrize(
    ("second", "kept"),
    [
        (base("r1", 8), ["a", "A", "b", "B", "d", "D"]),
        (base("t1", 3), ["a", "A"]),
        ({}, []),
        (base("gone", 3), ["a", "A", "b", "B", "d", "D", "e", "E"]),
    ],
    ids=["within the first", "past the first", "to the start", "into a missing file"],
)
def test_a_second_rewind_follows_the_chain_of_files(memory, tmp_path, second, kept):
    saved(tmp_path, "00-00-t1", codex_rollout(chat(*"aAbBcC")))
    saved(tmp_path, "01-00-t1_r1", codex_rollout(chat(*"dDeE"), start=60, **base("t1", 5)), 5)
    saved(tmp_path, "02-00-t1_r2", codex_rollout(chat("f"), start=120, **second), 20)
    memory.import_paths(tmp_path / "sessions")
    assert followed(memory) == [*kept, "f"]


def test_a_fork_by_reference_starts_at_its_turn_and_abandons_nothing(memory, tmp_path):
    saved(tmp_path, "00-00-t1", codex_rollout(chat("Use cedar", "Fine", "Use oak", "Fine")))
    saved(tmp_path, "01-00-t2", codex_rollout(chat("Use birch"), "t2", 60, forked_from_id="t1", **base("t1", 3)), 3)
    memory.import_paths(tmp_path / "sessions")
    assert followed(memory) == texts(memory)
    restore = memory.restore(family="t2", after="compaction").text
    assert "cedar" in restore
    assert "oak" not in restore


def test_a_transcript_brings_its_subagents_without_what_they_inherited(memory, tmp_path):
    def spawned(parent):
        return {"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}}

    aborted = ("event_msg", {"type": "turn_aborted", "reason": "interrupted"})
    sealed = [{"type": "input_text", "text": "Payload:"}, {"type": "encrypted_content", "encrypted_content": "gAAAAB3"}]
    items = [
        typed("Audit it"),
        aborted,
        {"type": "agent_message", "content": sealed},
        codex_message("assistant", "Two"),
    ]
    parent = saved(tmp_path, "00-00-t1", codex_rollout(chat("Audit it", "Delegating")))
    saved(tmp_path, "00-10-t2", codex_rollout(items, "t2", 10, subagent_history_start_ordinal=2, **spawned("t1")))
    saved(tmp_path, "00-20-t3", codex_rollout(chat("Count", "Three"), "t3", 20, session_id="t1", **spawned("t2")))
    saved(tmp_path, "00-30-t4", codex_rollout(chat("Another's"), "t4", 30, **spawned("t9")))
    import_transcript(memory._store, str(parent), 60)
    assert texts(memory) == ["Audit it", "Delegating", "Two", "Count", "Three"]
    assert len({turn.segment for turn in turns(memory)}) == 1


def test_a_message_of_an_unknown_role_is_reported(memory, tmp_path):
    path = write(tmp_path / "rollout.jsonl", codex_rollout([*ITEMS, codex_message("speaker", "Do not push.")]))
    assert memory.import_paths(path).warnings == (f"{path}, line 10: unknown role 'speaker'",)
