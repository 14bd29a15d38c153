"""The plugin in both hosts on one machine, alone and beside `install`."""

import shutil
from pathlib import Path

import pytest

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.replies import Say

ROOT = Path(__file__).parents[2]


@pytest.fixture
def ledger(new_project):
    with new_project("install") as (machine, project):
        machine.sandbox.environment["CONTINUITY_HOME"] = str(machine.store)  # the plugin names no home
        yield machine, project


def add_plugin(host, verb):
    marketplace = host.sandbox.home / "marketplace"
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(ROOT / name, marketplace / name, dirs_exist_ok=True)
    host.run("plugin", "marketplace", "add", marketplace)
    host.run("plugin", verb, "continuity@continuity")


def trust_hooks(codex):
    codex.open_after_install()
    codex.quit()


def verdicts(machine, title):
    return [check["status"] for check in machine.doctor() if check["name"] == title]


def test_the_plugin_carries_work_from_one_host_to_the_other(ledger):
    machine, _ = ledger
    claude, codex = ClaudeCode(*ledger), Codex(*ledger)
    add_plugin(claude, "install")
    add_plugin(codex, "add")
    assert (verdicts(machine, "Claude Code"), verdicts(machine, "Codex")) == (["ok"], ["warning"])
    trust_hooks(codex)
    assert verdicts(machine, "Codex") == ["ok"]

    claude.ask("Round the totals to cents.", Say("Rounded."))
    [in_codex] = codex.ask("Sort the entries by date.", Say("Sorted."))
    [in_claude] = claude.ask("What is left?", Say("Nothing."))

    assert ["Round the totals" in restore for restore in in_codex.restores] == [True]
    assert ["Sort the entries" in restore for restore in in_claude.restores] == [True]
    assert all("continuity:recall" in request.text for request in (in_codex, in_claude))
    assert "Connected" in claude.run("mcp", "list")
    assert "continuity" in codex.run("mcp", "list")


def test_hooks_that_are_registered_three_times_give_one_restore(ledger):
    machine, project = ledger
    claude, codex = ClaudeCode(*ledger), Codex(*ledger)
    add_plugin(claude, "install")
    add_plugin(codex, "add")
    machine.continuity("install", "--no-import")
    machine.continuity("install", "--no-import", "--project", project)
    trust_hooks(codex)
    assert verdicts(machine, "Codex") == ["ok"] * 3

    claude.ask("Round the totals to cents.", Say("Rounded."))
    [in_codex] = codex.ask("Sort the entries by date.", Say("Sorted."))
    [in_claude] = claude.ask("What is left?", Say("Nothing."))

    assert (len(in_codex.restores), len(in_claude.restores)) == (1, 1)
    assert len(machine.rows("select content from turns where role = 'user'")) == 3
