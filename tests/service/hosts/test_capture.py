import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from continuity import Continuity
from continuity.api.door_access import DoorAccess
from continuity.capture.spool import Spool
from continuity.hosts.hooks.start_worker import take_worker_lock
from tests.disk import files_holding
from tests.service.hosts.agents import git, repository, settle, workers


def turns(memory):
    return sum(segment.turns for segment in memory.segments())


def test_turns_that_come_by_hook_and_by_import_are_stored_once(claude, recorded, cli):
    tab = claude()
    for number in range(25):
        tab.user(f"Board car {number}.")
        tab.assistant(f"Car {number} is aboard.")
    cli("import", tab.transcript)

    tab.exchange("Close the doors.", "Closed.")

    memory = recorded()
    assert turns(memory) == 52
    position = memory.status().position
    assert memory.import_paths([tab.transcript]).new == 0
    assert memory.status().position == position


def test_what_was_injected_is_never_stored_again_and_the_user_s_words_beside_it_are(claude, recorded):
    claude().exchange("The ramp code is kestrel.", "Noted.")
    tab = claude()
    context = tab.start()
    for number in range(20):
        tab.save_context(context)
        tab.user(f"{context}\nCheck lane {number}.")
        tab.tool("mcp__continuity__warm_restore", {}, json.dumps({"text": context}))
        tab.assistant("Checked.")

    tab.hook("Stop")

    memory = recorded()
    assert "kestrel" in context
    assert len(memory.recall("kestrel", limit=50).hits) == 1
    assert "Check lane 19." in [hit.content for hit in memory.recall("lane 19").hits]


def test_a_capture_hook_imports_nothing_heavy_and_touches_only_the_spool(home, claude):
    tab = claude()
    tab.user("Lower the ramp.")
    Spool(home).create()
    (home / "config.toml").write_text("inject_on_prompt = false\n")
    lock = take_worker_lock(home)
    message = {"hook_event_name": "UserPromptSubmit", "session_id": tab.session, "prompt": "The code is kestrel."}

    command = [sys.executable, "-X", "importtime", "-m", "continuity", "--home", home, "hook", "claude-code"]
    done = subprocess.run(command, input=json.dumps(message), capture_output=True, text=True, check=True)
    os.close(lock)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "continuity.capture.spool" in loaded
    assert not loaded & {"click", "pydantic", "sqlite3", "subprocess", "tomllib", "platformdirs"}
    assert [name for name in loaded if name.startswith("continuity.sources")] == []
    assert {path.name for path in home.iterdir()} == {"spool", "config.toml"}
    assert len(Spool(home).waiting()) == 1
    assert files_holding(home, "kestrel") == []


def test_a_long_catch_up_is_cut_short_resumed_and_then_reads_only_what_is_new(home, claude, recorded):
    tab = claude()
    for number in range(100):
        tab.user(f"Read log {number}.")
        tab.tool("Read", {"file_path": f"{number}.log"}, "engine hum " * 10_000)
    Spool(home).create()
    lock = take_worker_lock(home)
    tab.hook("Stop")
    with Continuity(home) as memory:
        assert not DoorAccess(memory).intake(seconds=0).take(tab.session)
        assert 0 < turns(memory) < 200
    os.close(lock)

    tab.hook("Stop")
    assert turns(recorded()) == 200

    # A second reading of the middle would now find a turn that it does not know.
    known = json.loads(tab.transcript.read_text().splitlines()[150])["uuid"]
    tab.transcript.write_text(tab.transcript.read_text().replace(known, known[::-1]))
    tab.exchange("Close the doors.", "Closed.")
    assert turns(recorded()) == 202


def test_a_reply_that_reaches_the_disk_after_its_hook_still_lands(claude, recorded):
    tab = claude()
    tab.user("Lower the ramp.")
    tab.hook("Stop")
    tab.assistant("Lowered.")
    assert turns(recorded()) == 2


def test_a_subagent_s_turns_come_with_their_session(claude, recorded):
    tab, helper = claude(), claude()
    tab.user("Inspect the lifeboats.")
    helper.session = tab.session
    helper.transcript = tab.transcript.with_suffix("") / "subagents" / "agent-a1.jsonl"
    helper.user("Count the oars.", isSidechain=True, agentId="a1")

    tab.hook("Stop")

    assert [hit.content for hit in recorded().recall("oars").hits] == ["Count the oars."]


def test_codex_s_rollout_is_found_when_its_hook_names_none(codex, recorded):
    tab = codex()
    tab.user("Load the tide tables.")
    tab.hook("Stop", transcript_path=None)
    assert turns(recorded()) == 1


def test_the_worker_analyses_and_writes_the_files(home, claude, recorded, monkeypatch):
    monkeypatch.delenv("CONTINUITY_EMBEDDER")
    claude().exchange("Lower the ramp.", "Lowered.")
    settle(home)

    assert any(path.endswith(".lattice.json") for path in files_holding(home, "Lower the ramp"))
    assert len(recorded().log(type="turn_analyzed")) == 2


def test_with_no_model_and_no_network_turns_still_land_and_the_worker_exits(home, claude, recorded, monkeypatch):
    monkeypatch.delenv("CONTINUITY_EMBEDDER")
    monkeypatch.setenv("HF_HOME", str(home.parent / "no-models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    claude().exchange("Lower the ramp.", "Lowered.")

    assert turns(recorded()) == 2
    assert "analysis: cannot download" in (home / "hooks.log").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
def test_a_hundred_sessions_leave_no_process_and_no_waiting_note(home, claude, recorded):

    def open_and_close(number):
        tab = claude()
        tab.user(f"Board car {number}.")
        tab.hook("SessionEnd", reason="other")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(open_and_close, range(100)))

    assert turns(recorded()) == 100
    assert workers(home) == []


@pytest.mark.parametrize("by", ["name", "folder"])
def test_an_excluded_project_is_neither_recorded_nor_given_anything(home, project, claude, recorded, tmp_path, by):
    claude().exchange("Lower the ramp.", "Lowered.")
    settle(home)
    entry = "ferry" if by == "name" else str(project)
    (home / "config.toml").write_text(f"inject_on_prompt = true\nexcluded_projects = [{json.dumps(entry)}]\n")
    git(project, "worktree", "add", "-q", tmp_path / "checkout")
    tab = claude(tmp_path / "checkout")

    assert tab.start() is None
    assert tab.hook("UserPromptSubmit", prompt="Lower the ramp?") is None
    tab.exchange("The safe's code is kestrel.", "Noted.")
    assert tab.clear() is None
    claude(repository(tmp_path / "bakery")).exchange("Scale the recipe.", "Scaled.")

    memory = recorded()
    assert turns(memory) == 4
    assert memory.log(session_id=tab.session) == []
    assert files_holding(home, "kestrel") == []


def test_a_forget_after_a_backup_was_put_back_reaches_what_the_hooks_would_bring_again(home, claude, tmp_path):
    tab = claude()
    tab.exchange("Lower the ramp.", "Lowered.")
    settle(home)
    with Continuity(home) as memory:
        memory.backup(tmp_path / "early.db")
    tab.exchange("The code is kestrel.", "Noted.")
    settle(home)
    for file in home.glob("log.db*"):
        file.unlink()
    (tmp_path / "early.db").rename(home / "log.db")

    with Continuity(home) as memory:
        assert memory.forget("kestrel").turns == 1
    tab.exchange("Raise the ramp.", "Raised.")
    settle(home)
    assert files_holding(home, "kestrel") == []
