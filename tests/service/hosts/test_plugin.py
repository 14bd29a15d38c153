"""The plugin's files, its hook under either host, and what `doctor` makes of it."""

import json
import shutil
import sysconfig
import tomllib
from pathlib import Path

import pytest
import yaml

from continuity.capture.spool import Spool
from continuity.events.hosts import MATCHERS, WITH_HOOKS
from continuity.hosts.install.checks import check_wiring
from continuity.hosts.install.entries import places
from continuity.hosts.install.installer import Installer
from tests.service.hosts.agents import run_hook, settle, trust_hooks
from tests.service.hosts.test_mcp import READS

ROOT = Path(__file__).parents[3]
MARKETPLACE = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())
PLUGIN = ROOT / MARKETPLACE["plugins"][0]["source"]
KEY = "continuity@continuity"


def read(name):
    return json.loads((PLUGIN / name).read_text())


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_the_plugin_hooks_the_events_that_install_does(host):
    assert read("hooks/hooks.json")["hooks"] == {
        event: [{**matcher, "hooks": [{"type": "command", "command": "continuity hook plugin", "timeout": seconds}]}]
        for event, seconds in WITH_HOOKS[host].events.items()
        for matcher in [{"matcher": MATCHERS[event]} if event in MATCHERS else {}]
    }


def test_the_plugin_has_the_package_s_version_and_its_skill_allows_the_reads_alone():
    manifest = read(".claude-plugin/plugin.json")
    assert manifest["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"{manifest['name']}@{MARKETPLACE['name']}" == KEY
    [server] = read(".mcp.json")["mcpServers"]
    skill = yaml.safe_load((PLUGIN / "skills/recall/SKILL.md").read_text().split("---")[1])
    assert set(skill["allowed-tools"]) == {f"mcp__plugin_{manifest['name']}_{server}__{tool}" for tool in READS}


def test_the_hook_tells_which_host_called_it(home, claude, codex):
    tabs = {"claude-code": claude(), "codex": codex()}
    for tab in tabs.values():
        tab.host = "plugin"
        tab.exchange("Lower the ramp.", "Done.")
    run_hook(home, "plugin", stdin={"hook_event_name": "Stop", "session_id": "bare", "transcript_path": None})
    settle(home)

    heard = {note.session: note.host for note in Spool(home).heard().values()}
    assert heard == {tab.session: host for host, tab in tabs.items()} | {"bare": "codex"}
    assert not (home / "hooks.log").exists()


@pytest.mark.parametrize(("installed_home", "answers"), [("home", True), ("another", False)])
def test_the_plugin_leaves_the_restore_to_an_install_with_another_home(claude, tmp_path, installed_home, answers):
    claude().exchange("Lower the ramp.", "Done.")
    Installer(tmp_path / installed_home, dry_run=False).install(places()[0])
    tab = claude()
    tab.host = "plugin"
    assert bool(tab.start()) == answers


class TestDoctor:
    @pytest.fixture(autouse=True)
    def _environment(self, home, monkeypatch):
        monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
        monkeypatch.setenv("CONTINUITY_HOME", str(home))

    def copy_to(self, host_folder):
        return shutil.copytree(PLUGIN, Path.home() / host_folder / "plugins/cache/continuity/continuity/0.2.0")

    @pytest.fixture
    def in_claude(self):
        copy, folder = self.copy_to(".claude"), Path.home() / ".claude"
        installed = {"version": 2, "plugins": {KEY: [{"scope": "user", "installPath": str(copy)}]}}
        (folder / "plugins/installed_plugins.json").write_text(json.dumps(installed))
        (folder / "settings.json").write_text(json.dumps({"enabledPlugins": {KEY: True}}))
        return copy

    def complaints(self, home):
        return [f"{check.status}: {check.finding}" for check in check_wiring(home) if check.status != "ok"]

    def test_an_enabled_plugin_connects_claude_code_until_a_project_turns_it_off(
        self, home, in_claude, tmp_path, monkeypatch
    ):
        assert self.complaints(home) == []

        monkeypatch.chdir(tmp_path)
        (tmp_path / ".claude").mkdir()
        (tmp_path / ".claude/settings.local.json").write_text(json.dumps({"enabledPlugins": {KEY: False}}))
        assert self.complaints(home) == ["fault: not connected, so nothing is recorded"]

    def test_a_project_that_turns_all_hooks_off_is_named(self, home, in_claude, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        (folder := tmp_path / ".claude").mkdir()
        (folder / "settings.json").write_text('{"disableAllHooks": true}')
        assert self.complaints(home) == [f"fault: {folder / 'settings.json'} sets disableAllHooks"]
        (folder / "settings.local.json").write_text('{"disableAllHooks": false}')
        assert self.complaints(home) == []

    @pytest.mark.parametrize("text", ["{", json.dumps({"plugins": {KEY: [{"installPath": "x" * 400}]}})])
    def test_a_broken_list_of_plugins_calls_for_a_new_install_of_it(self, home, in_claude, text):
        (Path.home() / ".claude/plugins/installed_plugins.json").write_text(text)
        [line] = self.complaints(home)
        assert "whose files are gone" in line

    def test_uninstall_says_that_the_plugin_goes_on_recording(self, cli, in_claude):
        assert f"Claude Code: the plugin {KEY} goes on recording" in cli("uninstall").stdout

    def test_each_fault_of_the_plugin_is_named(self, home, in_claude, tmp_path, monkeypatch):
        hooks = in_claude / "hooks/hooks.json"
        hooks.write_text(hooks.read_text().replace('"Stop"', '"Notification"'))
        assert self.complaints(home) == [f"warning: the plugin {KEY} has no hook for Stop"]

        shutil.rmtree(in_claude)
        monkeypatch.setenv("PATH", str(tmp_path))
        gone, no_program, elsewhere = self.complaints(tmp_path / "another")
        assert "whose files are gone" in gone
        assert "not on the PATH" in no_program
        assert f"records into {home}" in elsewhere

    def test_a_plugin_that_has_been_heard_from_is_not_judged_by_doctor_s_environment(
        self, home, in_claude, tmp_path, monkeypatch
    ):
        run_hook(home, "plugin", stdin={"hook_event_name": "Stop", "session_id": "s1", "transcript_path": "s1.jsonl"})
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv("CONTINUITY_HOME")
        assert self.complaints(home) == []

    def test_codex_has_to_trust_the_plugin_s_hooks(self, home):
        copy, config = self.copy_to(".codex"), Path.home() / ".codex/config.toml"
        config.write_text(f'[plugins."{KEY}"]\nenabled = true\n')
        [line] = self.complaints(home)
        assert line.startswith("warning: it skips the hooks")

        trust_hooks(copy / "hooks/hooks.json", source=f"{KEY}:hooks/hooks.json")
        assert self.complaints(home) == []

        config.write_text(config.read_text().replace("true", "false"))
        assert self.complaints(home) == ["fault: not connected, so nothing is recorded"]
