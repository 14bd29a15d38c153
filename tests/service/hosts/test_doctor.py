import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from continuity import Continuity
from continuity.capture.fault_log import Faults
from continuity.hosts.doctor import diagnose
from continuity.hosts.install.entries import places
from continuity.hosts.install.installer import Installer
from tests.service.hosts.agents import ClaudeTab, trust_hooks, wait_until, worker_is_running


@pytest.fixture
def user(monkeypatch, tmp_path):
    """A user with Claude Code alone."""
    monkeypatch.setenv("PATH", str(tmp_path))
    (Path.home() / ".claude").mkdir()
    return Path.home()


@pytest.fixture
def settings(home, user):
    Installer(home, dry_run=False).install(places()[0])
    return user / ".claude" / "settings.json"


def complaints(diagnosis):
    found = [check for check in diagnosis.checks if check.status != "ok"]
    assert all(check.remedy for check in found)
    return [f"{check.status}: {check.finding}; {check.remedy}" for check in found]


def test_a_sound_install_passes(cli, settings):
    assert {line.split()[0] for line in cli("doctor").stdout.splitlines()} == {"ok"}
    assert json.loads(cli("doctor", "--json").stdout)["ok"] is True


def test_an_install_from_before_the_subagent_s_hook_is_only_warned_of(home, settings):
    older = json.loads(settings.read_text())
    del older["hooks"]["SubagentStart"]
    settings.write_text(json.dumps(older))
    [line] = complaints(diagnose(home))
    assert line.startswith("warning")
    assert "no hook for SubagentStart" in line
    Installer(home, dry_run=False).install(places()[0])
    assert complaints(diagnose(home)) == []


def test_a_host_that_is_not_connected_is_a_fault(cli, user):
    assert "run `continuity install`" in cli("doctor", status=1).stdout


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"Stop"', '"Notification"', "no hook for Stop; run `continuity install`"),
        ('"command": "', '"command": "/gone', "is gone or cannot be run; run `continuity install`"),
        ("--home ", "--home /another", "records into /another"),
        ("{", '{"disableAllHooks": true,', "disableAllHooks"),
        ("{", "", "not valid JSON"),
    ],
)
def test_each_fault_in_the_wiring_comes_with_its_remedy(home, settings, old, new, expected):
    settings.write_text(settings.read_text().replace(old, new, 1))
    [line] = complaints(diagnose(home))
    assert line.startswith("fault")
    assert expected in line


def test_an_install_for_one_project_is_checked_from_anywhere(home, user, tmp_path):
    Installer(home, dry_run=False).install(places(tmp_path)[0])
    assert complaints(diagnose(home)) == []

    (tmp_path / ".mcp.json").unlink()
    [line] = complaints(diagnose(home))
    assert f"lacks the MCP server; run `continuity install --project {tmp_path}`" in line


def test_codex_s_hooks_are_flagged_until_they_are_trusted(home, user, settings):
    Installer(home, dry_run=False).install(places()[1])
    [line] = complaints(diagnose(home))
    assert "/hooks in Codex" in line

    config = user / ".codex" / "config.toml"
    trust_hooks(user / ".codex" / "hooks.json")
    assert complaints(diagnose(home)) == []

    config.write_text(f"{config.read_text()}\n[features]\nhooks = false\n")
    assert not diagnose(home).ok


def test_a_locked_log_is_reported_and_not_waited_for(home, cli, settings):
    Continuity(home).close()
    with closing(sqlite3.connect(home / "log.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert "stop the program that locks it" in cli("doctor", status=1).stdout


def test_writes_that_failed_are_tried_again(home, claude, settings):
    (home / "config.toml").write_text("idle_minutes = 'never'\n")
    claude().exchange("Lower the ramp.", "Lowered.")
    wait_until(lambda: Faults(home).why_writes_fail() and not worker_is_running(home), "the worker to give up")
    assert "fault: writes fail, with 1 session waiting: bad setting" in complaints(diagnose(home))[0]

    (home / "config.toml").unlink()

    assert diagnose(home).ok
    with Continuity(home) as memory:
        assert [segment.turns for segment in memory.segments()] == [2]


def test_a_source_s_lag_and_its_unread_records_are_told(memory, user, tmp_path):
    tab = ClaudeTab(None, tmp_path, user / ".claude" / "projects" / "ferry")
    tab.user("Lower the ramp.")
    tab.record("hologram")
    os.utime(tab.transcript, (86_400, 86_400))

    [lag] = complaints(memory.doctor())
    assert "1 of 1 file" in lag
    assert "since 1970-01-02 00:00; run `continuity import`" in lag

    memory.import_paths()
    [unread] = complaints(memory.doctor())
    assert "1 record broken or of an unknown type" in unread


def test_a_missing_model_is_a_fault_once_turns_wait_for_it(home, tmp_path):
    with Continuity(home, embedder=str(tmp_path / "no-model")) as memory:
        assert memory.doctor().ok
        memory.record_turn("s1", "user", "Lower the ramp.")
        [line] = complaints(memory.doctor())
    assert line.startswith("fault: no model in")


def test_turns_that_wait_for_a_sound_model_are_told_of(home):
    with Continuity(home, embedder="Xenova/all-MiniLM-L6-v2") as memory:
        memory.record_turn("s1", "user", "Lower the ramp.")
        memory.analyze()
        assert complaints(memory.doctor()) == []
        memory.record_turn("s1", "assistant", "Lowered.")
        assert complaints(memory.doctor()) == ["warning: 1 turn not analysed yet; run `continuity analyze`"]
