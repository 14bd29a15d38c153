"""Installing the plugins that ship in the package, and the bridge by which they call it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from continuity.events.hosts import WITH_HOOKS
from continuity.hosts.install.checks import check_wiring
from continuity.hosts.install.entries import Place, places
from continuity.hosts.install.installer import Installer
from continuity.sources.hosts.profile import PluginFolder

SHIPPED = [place.host.name for place in places() if isinstance(place.files, PluginFolder)]


def place_of(name):
    return next(place for place in places() if place.host.name == name)


def findings(home, name="pi"):
    title = WITH_HOOKS[name].title
    return [f"{check.status}: {check.finding}" for check in check_wiring(home) if check.name == title]


@pytest.fixture
def folder(home):
    """pi's copy."""
    Installer(home, dry_run=False).install(place_of("pi"))
    return place_of("pi").files.folder


def describe(folder, **fields):
    path = folder / "continuity.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize("name", SHIPPED)
def test_an_install_can_be_repeated_and_an_uninstall_leaves_no_trace(home, name):
    installer, place = Installer(home, dry_run=False), place_of(name)
    assert Installer(home, dry_run=True).install(place)[0].what == "the plugin"
    assert list(Path.home().iterdir()) == []
    assert installer.install(place)
    assert installer.install(place) == []
    assert findings(home, name) == [f"ok: the plugin in {place.files.folder}"]
    assert installer.uninstall(place)
    assert installer.uninstall(place) == []
    assert list(Path.home().iterdir()) == []


def test_somebody_else_s_plugin_of_that_name_is_left_alone(cli):
    theirs = place_of("pi").files.folder / "index.js"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("// mine")
    assert "another plugin's" in cli("install", "--host", "pi", status=1).stderr
    cli("uninstall")
    assert [(path, path.read_text()) for path in theirs.parent.iterdir()] == [(theirs, "// mine")]


def test_a_plugin_is_not_installed_for_one_project(cli):
    assert "without --project" in cli("install", "--host", "pi", "--project", status=1).stderr
    assert list(Path.home().iterdir()) == []


@pytest.mark.parametrize(
    ("harm", "finding"),
    [
        (lambda folder: (folder / "index.js").unlink(), "fault: .*index.js is gone"),
        (lambda folder: (folder / "continuity.json").write_text("{"), "fault: .*is damaged"),
        (lambda folder: describe(folder, command=["/gone/continuity"]), "fault: it runs /gone/continuity"),
        (lambda folder: describe(folder, version="0.0.1"), "warning: .*not this version's"),
        (lambda folder: (folder / "bridge.mjs").write_text(""), "warning: .*not this version's"),
    ],
)
def test_doctor_finds_what_install_then_repairs(home, folder, harm, finding):
    harm(folder)
    [found] = findings(home)
    assert re.match(finding, found)
    Installer(home, dry_run=False).install(place_of("pi"))
    assert findings(home) == [f"ok: the plugin in {folder}"]


def test_doctor_finds_a_plugin_that_records_into_another_home(folder, tmp_path):
    assert "it records into" in findings(tmp_path / "other")[0]


def test_the_settings_that_a_plugin_needs_come_and_go_with_it(home, tmp_path):
    settings, before = tmp_path / "host.json", '{\n\t"plugins": {"other": true}\n}\n'
    settings.write_text(before)
    files = PluginFolder(tmp_path / "plugin", "", settings, ((("plugins", "continuity", "on"), True),))
    installer, place = Installer(home, dry_run=False), Place(WITH_HOOKS["pi"], None, files)
    installer.install(place)
    assert json.loads(settings.read_text()) == {"plugins": {"other": True, "continuity": {"on": True}}}
    installer.uninstall(place)
    assert settings.read_text() == before


class TestBridge:
    START = "hook('SessionStart', {session_id: 's', cwd: '.'})"
    SILENCE = {"context": "", "warning": ""}

    @pytest.fixture
    def bridge(self, require, folder, project):
        def evaluate(call):
            code = f"const bridge = await import(process.argv[1]); console.log(JSON.stringify(await bridge.{call}))"
            node = require(shutil.which("node"), "node")
            command = [node, "--input-type=module", "-e", code, (folder / "bridge.mjs").as_uri()]
            return json.loads(subprocess.run(command, cwd=project, capture_output=True, check=True, timeout=120).stdout)

        return evaluate

    def test_it_passes_on_what_a_hook_and_a_tool_answer(self, bridge):
        pinned = bridge("callTool('remember', {text: 'Grüße, never tabs.'}, {})")
        assert not pinned["isError"]
        assert "Grüße, never tabs." in bridge(self.START)["context"]
        assert bridge("callTool('show_turns', {mark: 't999'}, {})")["isError"]

    @pytest.mark.parametrize(
        "command",
        [["/gone/continuity"], ["sh", "-c", "echo 'no JSON'; exit 2"], ["sh", "-c", "echo null"], [], "continuity\0"],
    )
    def test_a_broken_program_gives_nothing_and_raises_nothing(self, bridge, folder, command):
        describe(folder, command=command)
        assert bridge(self.START) == self.SILENCE
        assert "continuity doctor" in bridge("callTool('rules', {}, {})")["text"]

    def test_a_program_that_hangs_is_given_up(self, bridge, folder):
        describe(folder, command=["sh", "-c", "exec sleep 600"], events={"SessionStart": 0.1})
        assert bridge(self.START) == self.SILENCE

    def test_it_loads_without_its_description(self, bridge, folder):
        (folder / "continuity.json").unlink()
        assert (bridge("tools"), bridge(self.START)) == ([], self.SILENCE)
