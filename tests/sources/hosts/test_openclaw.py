import json
from pathlib import Path

import pytest

from continuity.projections.derived.ledger import ledger_of
from tests.sources.histories import DIRECTORY, iso, pi_chat, pi_message, pi_session, reasons, said, texts, turns, write

KEY, GROUP = "agent:main:main", "agent:main:irc:group:7"
HOUR = 3600
METADATA = 'Conversation info (untrusted metadata):\n```json\n{"sender": "Ines"}\n```\n\n'


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "agents" / "main" / "sessions"


def index(folder, sessions, name="sessions.json"):
    """Each key's sessions are given oldest first, with spaces between."""
    entries = {
        key: {"sessionId": each.split()[-1], "usageFamilySessionIds": each.split()} for key, each in sessions.items()
    }
    write(folder / name, [entries])


def archive(folder, session_id, start, end, *lines):
    name = f"{session_id}.jsonl.reset.{iso(end).replace(':', '-')}"
    return write(folder / name, pi_session(pi_chat(*lines), session_id, start))


def read(memory, folder, *entries):
    assert memory.import_paths(write(folder / "p1.jsonl", pi_session(entries))).skipped == 0
    return said(memory)


def calls(name, arguments, output):
    block = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
    return [
        {"type": "message", "message": {"role": "assistant", "content": [block]}},
        pi_message("toolResult", output, toolCallId="c", toolName=name),
    ]


def test_the_hosts_wrapping_is_not_the_persons_words(memory, folder):
    sender = (
        'Sender (untrusted metadata):\n```json\n{"name": "Ines"}\n```\n\n[Mon 2025-03-03 09:00 GMT+1] Order more kelp'
    )
    entries = [
        pi_message("user", "A new session was started via /new or /reset. Greet the user."),
        pi_message("user", sender),
        pi_message("user", "Result of a worker", provenance={"kind": "inter_session"}),
        pi_message("user", "[OpenClaw heartbeat poll]"),
        pi_message("assistant", "HEARTBEAT_OK"),
    ]
    memory.import_paths(write(folder / "p1.jsonl", pi_session(entries)))
    assert said(memory) == [
        ("user", "message", "Order more kelp"),
        ("system", "notice", "Result of a worker"),
        ("system", "heartbeat", "[OpenClaw heartbeat poll]"),
        ("assistant", "heartbeat", "HEARTBEAT_OK"),
    ]
    assert turns(memory)[0].speaker == "Ines"


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (
            "Use the following explicitly referenced skills for this request. Read each skill's SKILL.md before acting:"
            "\n- deploy\n\nUser request:\n/skill deploy ship it",
            "/skill deploy ship it",
        ),
        ('Use the "deploy" skill for this request.\n\nUser input:\nship it', "/skill deploy ship it"),
        (f"System: [2025-03-03 09:00:00 UTC] Audit:\n  - NOTES.md\n\nRead them.\n\n{METADATA}Hello", "Hello"),
        ("System: [2025-03-03 09:00:00 UTC] Exec failed\nSystem: second line\n\nHello\n\nthere", "Hello\n\nthere"),
        ("Hello\n\n[System: Mentions are in tags.]", "Hello"),
        ("System: all is well, I think", "System: all is well, I think"),
    ],
)
def test_a_prompt_is_stored_as_it_was_typed(memory, folder, written, typed):
    assert read(memory, folder, pi_message("user", written)) == [("user", "message", typed)]


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        ("[System: The bot lacks a permission.]", "notice"),
        ("[Inter-session message] sourceSession=agent:x:main\nSend the report.", "notice"),
        ("[Subagent Context] Every subagent has settled.", "notice"),
        ("[Subagent Context] You are running as a subagent (depth 1/1).\n\nTidy up.", "delegation"),
    ],
)
def test_what_the_host_writes_in_the_users_name_is_the_systems(memory, folder, written, kind):
    assert read(memory, folder, pi_message("user", written)) == [("system", kind, written)]


def test_each_message_that_was_queued_is_a_turn_of_its_sender(memory, folder):
    queued = (
        f"[Queued messages while agent was busy]\n\n---\nQueued #1\n{METADATA}one\n\n---\nQueued #2 (from Bram)\ntwo"
    )
    read(memory, folder, pi_message("user", queued), pi_message("user", "three", __openclaw={"senderName": "Cai"}))
    assert [(turn.speaker, turn.content) for turn in turns(memory)] == [
        ("Ines", "one"),
        ("Bram", "two"),
        ("Cai", "three"),
    ]


def test_a_memory_flush_leaves_no_turn(memory, folder):
    assert read(memory, folder, *pi_chat("Continue the OpenClaw runtime event.", "NO_REPLY")) == []


def test_a_note_of_delivery_is_a_turn_only_where_it_is_news(memory, folder):
    mirrors = [pi_message("assistant", text, model="delivery-mirror") for text in ("Two trains.", "Rain at noon.")]
    read(memory, folder, *pi_chat("Trains?", "[[reply_to_current]] Two\ntrains."), *mirrors)
    assert texts(memory)[2:] == ["Rain at noon."]


@pytest.mark.parametrize("relayed", [[pi_message("user", "News.", provenance={"kind": "inter_session"})], []])
def test_a_heartbeat_ends_with_its_reply(memory, folder, relayed):
    answer = pi_message("assistant", "HEARTBEAT_OK", stopReason="length" if relayed else "stop")
    told = read(
        memory, folder, *pi_chat("[OpenClaw heartbeat poll]"), answer, *relayed, pi_message("assistant", "Done.")
    )
    assert (told[1][1], told[-1][1]) == ("heartbeat", "message")


def test_a_call_behind_tool_call_is_stored_under_its_own_name_and_continuitys_not_at_all(memory, folder):
    def behind(tool, text):
        result = json.dumps({"tool": {"name": tool}, "result": {"content": [{"type": "text", "text": text}]}})
        return calls("tool_call", {"id": tool, "args": {"query": "q"}}, result)

    own = [*behind("continuity__show_turns", "zebrafish"), *behind("mcp:continuity:continuity__rules", "zebrafish")]
    read(memory, folder, *own, *behind("openclaw:core:web_search", "kelp"))
    assert [(call.name, call.output) for turn in turns(memory) for call in turn.tools] == [("web_search", "kelp")]


def started(command, job):
    return calls("exec", {"command": command, "background": True}, f"Command still running (session {job}, pid 7). Use")


NOTICE = pi_message("user", "[OpenClaw exec completion]\nDisable automatic completion turns")
POLL = calls("process", {"action": "poll", "sessionId": "calm-reef"}, "done\n\nProcess exited with code 0.")


@pytest.mark.parametrize(
    ("later", "running"),
    [([], 1), ([NOTICE], 0), (POLL, 0), ([*started("./load.sh", "old-pine"), NOTICE], 2)],
)
def test_a_background_command_ends_with_a_poll_or_a_notice_that_can_mean_no_other(memory, folder, later, running):
    read(memory, folder, *started("./backup.sh", "calm-reef"), *later)
    told = turns(memory)
    assert len(memory._store.ask(lambda scope: ledger_of(scope.view, told, DIRECTORY)).background) == running


@pytest.mark.parametrize(
    ("archived", "begun", "reason"),
    [(600, 600, "reset"), (600, 900, "reset"), (600, 6 * HOUR, "reset"), (6 * HOUR, 6 * HOUR, "idle")],
)
def test_a_reset_splits_its_own_chat_whenever_the_next_message_comes(memory, folder, archived, begun, reason):
    archive(folder, "p1", 0, archived, "before", "yes")
    write(folder / "p2.jsonl", pi_session(pi_chat("after"), "p2", begun))
    write(folder / "p3.jsonl", pi_session(pi_chat("in a group"), "p3", archived + 8))
    index(folder, {KEY: "p1 never-written p2", GROUP: "p3"})
    memory.import_paths(folder)
    assert sorted(reasons(memory)) == sorted([(KEY, "initial"), (KEY, reason), (GROUP, "initial")])


def test_a_new_id_with_no_archive_splits_nothing(memory, folder):
    write(folder / "p1.jsonl", pi_session(pi_chat("before")))
    write(folder / "p2.jsonl", pi_session(pi_chat("after a compaction"), "p2", 600))
    index(folder, {KEY: "p1 p2"})
    memory.import_paths(folder)
    assert reasons(memory) == [(KEY, "initial")]


def test_an_archive_whose_key_is_unknown_stays_alone(memory, folder):
    archive(folder, "p1", 0, 600, "private")
    write(folder / "p2.jsonl", pi_session(pi_chat("in a group"), "p2", 608))
    index(folder, {GROUP: "p2"})
    memory.import_paths(folder)
    assert reasons(memory) == [("session:p1", "initial"), (GROUP, "initial")]


def test_an_archive_has_its_key_from_its_trace_or_from_the_index_that_an_upgrade_moved(memory, folder):
    archive(folder, "p1", 0, 60, "one")
    archive(folder, "p2", 60, 120, "two")
    write(
        folder / "p1.trajectory.jsonl", [{"traceSchema": "openclaw-trajectory", "sessionId": "p1", "sessionKey": KEY}]
    )
    index(folder.parent / "session-sqlite-import-archive", {GROUP: "p2 p9"}, "legacy-store.sessions.json.imported-17")
    memory.import_paths(folder)
    assert reasons(memory) == [(KEY, "initial"), (GROUP, "initial")]


def test_a_key_that_appears_later_adopts_an_unchanged_session(memory, folder):
    memory.import_paths(write(folder / "p1.jsonl", pi_session(pi_chat("one", "two"))))
    index(folder, {KEY: "p1"})
    memory.import_paths(folder)
    assert (reasons(memory), texts(memory)) == ([(KEY, "initial")], ["one", "two"])


def test_a_file_with_no_header_goes_on_with_its_archive(memory, folder):
    lines = pi_session(pi_chat("one", "two", "three"))
    write(folder / f"p1.jsonl.reset.{iso(2).replace(':', '-')}", lines[:3])
    write(folder / "p1.jsonl", lines[3:])
    memory.import_paths(folder)
    assert (texts(memory), len({(turn.project, turn.segment) for turn in turns(memory)})) == (
        ["one", "two", "three"],
        1,
    )


@pytest.mark.parametrize(
    ("variables", "state"),
    [
        ({}, ".openclaw"),
        ({"OPENCLAW_PROFILE": "work"}, ".openclaw-work"),
        ({"OPENCLAW_HOME": "~/bot"}, "bot/.openclaw"),
    ],
)
def test_a_bare_import_finds_the_sessions_and_passes_over_their_traces(memory, monkeypatch, variables, state):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    folder = Path.home() / state / "agents/main/sessions"
    write(folder / "p1.jsonl", pi_session(pi_chat("one")))
    write(
        folder / "p1.trajectory.jsonl", [{"traceSchema": "openclaw-trajectory", "type": "started", "sessionId": "p1"}]
    )
    for report in (memory.import_paths(), memory.import_paths(folder)):
        assert (report.formats, report.warnings) == ({"openclaw": 1}, ())
