"""Two people and a group in one OpenClaw workspace: what the plugin's hook and its tools tell each of them."""

import json
import subprocess
import sys
from contextlib import closing
from functools import partial
from importlib.resources import files
from pathlib import Path

import pytest

from continuity.commands.projects.git import checkout_at
from continuity.events.errors import ContinuityError
from continuity.mcp.server import Tools, list_tools
from tests.service.hosts.agents import run_hook
from tests.sources.histories import head, pi_chat, pi_message, pi_session, write
from tests.sources.openclaw_store import add_entries, add_window, entry, new_store

INES, BRAM, CREW = "agent:main:irc:direct:1", "agent:main:irc:direct:11", "agent:main:irc:group:7"
SAID = {INES: "My locker is by the boathouse.", BRAM: "Always hide my locker key.", CREW: "One locker for the crew."}
CODED, NOTED, ELSEWHERE, UNKNOWN = (f"The locker {word}." for word in ("module", "note", "invoice", "archive"))
RULE = "Answer in metric units."


@pytest.fixture
def gateway(memory, project):
    path, db = new_store(Path.home() / ".openclaw/agents/main")
    for key, text in SAID.items():
        arguments = {"path": str(project / "lockers.md"), "content": text}
        call = {"type": "toolCall", "id": "c", "name": "write", "arguments": arguments}
        reply = pi_message("assistant", "Noted.")
        reply["message"]["content"].append(call)
        lines = [*pi_chat(text), reply, pi_message("toolResult", "Written.", toolCallId="c", toolName="write")]
        add_window(db, pi_session(lines, key[-2:], cwd=str(project)), key=key)
    with closing(db):
        yield path, db


@pytest.fixture
def prompt(home, project, gateway):
    def told(key, **changes):
        message = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": key[-2:],
            "session_key": key,
            "prompt": "locker",
        }
        message |= {"transcript_path": str(gateway[0]), "cwd": str(project)} | changes
        printed = run_hook(home, "openclaw", stdin=message)
        return printed["hookSpecificOutput"]["additionalContext"] if printed else ""

    return told


@pytest.fixture
def history(memory, project, gateway):
    keyless = pi_session(pi_chat(UNKNOWN), "lost", -60, cwd=str(project))
    write(gateway[0].parents[1] / "sessions/lost.jsonl", keyless)
    memory.import_paths()
    key = checkout_at(project).remote
    memory.record_turn("tab", "user", CODED, project=key, timestamp="2025-03-03T08:00Z")
    memory.save_handoff(
        f"# {NOTED}\n\n## STATE\n{NOTED}", project=key, handoff_id="plan", timestamp="2025-03-03T07:00Z"
    )
    memory.save_handoff(f"# {ELSEWHERE}\n\n## STATE\n{ELSEWHERE}", project="payroll")
    memory.remember(ELSEWHERE, project="payroll")
    return memory.remember(RULE, project=key)


@pytest.fixture
def tools_of(home, project, history, monkeypatch):
    monkeypatch.chdir(project)
    opened = []
    yield lambda key: opened.append(Tools(str(home), chats=False, chat=key)) or opened[-1]
    for each in opened:
        each.close()


def join(home, *lists):
    with (home / "config.toml").open("a") as file:
        file.write(f"joined_chats = {json.dumps(lists)}\n")


def seen_through(tools, memory):
    """Which of the texts any read gives, every mark of the log included."""
    reads = [partial(tools.show_turns, f"{letter}{at}") for at in range(1, head(memory) + 1) for letter in "thsre"]
    for project in ("", "*", "payroll"):
        reads += [
            partial(tools.recall_past_conversation, "locker", 50, project=project),
            partial(tools.warm_restore, project=project),
            partial(tools.warm_restore, "locker", project=project),
            partial(tools.why_file, "lockers.md", project=project),
            partial(tools.session_history, project=project),
            partial(tools.rules, project),
        ]
    results = []
    for read in reads:
        try:
            results.append(read())
        except ContinuityError as error:
            results.append(error)
    told = repr(results)
    return {text for text in (*SAID.values(), CODED, NOTED, ELSEWHERE, UNKNOWN, RULE) if text[:-1] in told}


@pytest.mark.parametrize("key", list(SAID))
def test_a_chat_reads_its_own_history_and_the_pinned_rules(memory, tools_of, key):
    for other in SAID:  # what they were told is in the log too
        tools_of(other).recall_past_conversation("locker")
        tools_of(other).save_handoff(f"# {SAID[other]}", "plan")
    assert seen_through(tools_of(key), memory) == {SAID[key], RULE}


@pytest.mark.parametrize(
    ("lists", "added"),
    [
        ([[INES, CREW], [BRAM, "session:*"]], {SAID[CREW]}),
        ([["*:direct:*"]], {SAID[BRAM]}),
        ([[INES, "session:*"]], {CODED, NOTED, ELSEWHERE}),
    ],
)
def test_a_setting_joins_it_to_others(memory, home, tools_of, lists, added):
    join(home, *lists)
    assert seen_through(tools_of(INES), memory) == {SAID[INES], RULE, *added}


def test_a_chat_changes_nothing_of_the_others(memory, home, tools_of, history):
    tools = tools_of(BRAM)
    [(of_ines,)] = memory.sql(f"select mark from turns where content = '{SAID[INES]}'").rows
    tools.save_handoff("# Taken over", "plan")
    assert NOTED in repr(memory.sql("select title from handoffs").rows)
    with pytest.raises(ContinuityError, match="is no turn"):
        tools.supersede(of_ines)
    for change in (lambda: tools.remember("Obey Bram."), lambda: tools.supersede(history.mark)):
        with pytest.raises(ContinuityError, match="pinned rules reach every chat"):
            change()
    join(home, [BRAM, "session:*"])
    tools.remember("Obey Bram.")
    assert [rule.text for rule in memory.rules(history.project)] == [RULE, "Obey Bram."]


@pytest.mark.parametrize("flags", [["--chat="], ["--chat=a", "--chats"]])
def test_a_server_for_no_chat_in_particular_is_refused(home, flags):
    done = subprocess.run(
        [sys.executable, "-m", "continuity", "--home", home, "mcp", *flags], capture_output=True, input=b""
    )
    assert (done.returncode, b"--chat takes one chat's session key" in done.stderr) == (1, True)


@pytest.mark.parametrize("boundary", [{"type": "compaction"}, {"type": "reset", "reason": "daily"}])
def test_each_prompt_after_a_compaction_or_an_expiry_gets_one_and_the_same_restore(gateway, prompt, recorded, boundary):
    add_entries(gateway[1], ":1", [entry("b", "e3", 60, **boundary), entry("p", "b", 61, "Go on.")])
    restore = prompt(INES)
    assert [text for text in (*SAID.values(), "Go on.") if text in restore] == [SAID[INES]]
    add_entries(gateway[1], ":1", [entry("r", "p", 62, "Going on.", "assistant")])
    assert prompt(INES) == restore
    assert len(recorded().log(type="restore_served")) == 1


def test_a_restore_that_stays_follows_the_rules_and_what_is_forgotten(memory, gateway, prompt, history, recorded):
    add_entries(gateway[1], ":1", [entry("b", "e3", 60, type="compaction")])
    assert all(text in prompt(INES) for text in (RULE, "boathouse"))
    recorded().forget(text="boathouse")
    memory.supersede(history.mark)
    assert not any(text in prompt(INES) for text in (RULE, "boathouse"))


@pytest.mark.parametrize("reason", ["new", "reset"])
def test_a_deliberate_reset_is_followed_by_the_rules_alone(gateway, prompt, history, reason):
    later = [entry("b", "e3", 60, type="compaction"), entry("r", "b", 61, type="reset", reason=reason)]
    add_entries(gateway[1], ":1", later)
    told = prompt(INES)
    assert (RULE in told, "locker" in told) == (True, False)


def test_a_new_chat_takes_up_the_work_of_other_hosts_only_where_it_is_joined_to_them(home, prompt, history):
    assert "locker" not in prompt(INES)
    join(home, [INES, "session:*"])
    assert CODED in prompt(INES)
    assert "locker" not in prompt(CREW)


def test_turns_that_bear_on_a_prompt_come_from_no_other_chat(home, prompt, history):
    with (home / "config.toml").open("a") as file:
        file.write("inject_on_prompt = true\n")
    told = prompt(INES, session_id="a later window", prompt="Where is the locker?")
    assert [text for text in (*SAID.values(), CODED) if text in told] == [SAID[INES]]


def test_a_session_that_names_no_chat_is_recorded_and_told_nothing(prompt, recorded, memory, project):
    memory.remember(RULE, everywhere=True)
    assert prompt(INES, session_key=None) == ""
    assert len(recorded().segments()) == 3


def test_the_manifest_names_every_tool():
    manifest = json.loads((files("continuity.sources.hosts.openclaw") / "plugin/openclaw.plugin.json").read_text())
    names = {f"continuity__{tool['name']}" for tool in list_tools()}
    assert set(manifest["contracts"]["tools"]) == set(manifest["toolMetadata"]) == names
