"""Codex runs a hook only if an entry for its position holds its digest."""

import json
import tomllib
from pathlib import Path

import pytest

from continuity.hosts.install.checks import check_wiring
from continuity.hosts.install.entries import places
from continuity.hosts.install.installer import Installer
from continuity.sources.hosts.codex.trust import CodexTrust
from continuity.sources.hosts.profile import Hook
from tests.service.hosts.agents import trust_hooks

CONFIG = '# mine\nmodel = "large"\n'
LINT = {"type": "command", "command": "lint"}
CHIME = {"type": "command", "command": "chime"}


@pytest.fixture
def config(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = Path.home() / ".codex" / "config.toml"
    path.parent.mkdir()
    path.write_text(CONFIG)
    return path


@pytest.fixture
def installer(home, config):
    return Installer(home, dry_run=False)


@pytest.fixture(params=["user", "project"])
def place(request, tmp_path):
    return places(tmp_path if request.param == "project" else None)[1]


def warnings(home):
    return [check.finding for check in check_wiring(home) if check.status != "ok"]


def entries(config):
    return tomllib.loads(config.read_text()).get("hooks", {}).get("state", {})


def edit_stop_hooks(place, edit):
    content = json.loads(place.files.hooks.read_text())
    edit(content["hooks"]["Stop"])
    place.files.hooks.write_text(json.dumps(content))


def test_keys_and_digests_are_those_that_codex_writes(config):
    hook = Hook("PreCompact", 1, 0, None, {"type": "command", "command": "continuity hook plugin", "timeout": 15})
    rules = CodexTrust(config)
    assert rules.key("/hooks.json", hook) == "/hooks.json:pre_compact:1:0"
    assert rules.digest(hook) == "sha256:205cc601a995741908d910bda8e441011a2cb49b52c97327803b473246772fb0"


def test_trust_in_the_user_s_own_hook_does_not_pass_for_trust_in_continuity_s(home, installer, place):
    place.files.hooks.parent.mkdir(exist_ok=True)
    place.files.hooks.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [LINT]}]}}))
    trust_hooks(place.files.hooks)
    installer.install(place)

    [line] = warnings(home)
    assert all(event in line for event in place.host.events)

    trust_hooks(place.files.hooks)
    assert warnings(home) == []


@pytest.mark.parametrize(
    "edit",
    [lambda groups: groups.reverse(), lambda groups: groups[0]["hooks"][0].update(timeout=99)],
    ids=["moved", "changed"],
)
def test_a_hook_that_differs_from_the_one_trusted_there_is_named(home, installer, place, edit):
    installer.install(place)
    edit_stop_hooks(place, lambda groups: groups.append({"hooks": [LINT]}))
    trust_hooks(place.files.hooks)

    edit_stop_hooks(place, edit)

    [line] = warnings(home)
    assert "the hooks for Stop in" in line


def test_a_hook_that_is_turned_off_is_named(home, installer, place, config):
    installer.install(place)
    trust_hooks(place.files.hooks)
    config.write_text(config.read_text().replace(':stop:0:0"]\n', ':stop:0:0"]\nenabled = false\n'))
    [line] = warnings(home)
    assert "the hooks for Stop in" in line


def test_digests_of_an_unknown_kind_are_believed_until_an_install_rewrites_the_hooks(home, installer, place, tmp_path):
    installer.install(place)
    trust_hooks(place.files.hooks, digest="blake3:0")
    assert installer.install(place) == []
    assert warnings(home) == []

    Installer(tmp_path / "moved", dry_run=False).install(place)
    [line] = warnings(tmp_path / "moved")
    assert "not trusted" in line


def test_uninstall_takes_its_trust_entries_out(installer, place, config):
    installer.install(place)
    trust_hooks(place.files.hooks)
    installer.uninstall(place)
    assert config.read_text() == CONFIG


def test_the_user_s_hooks_keep_their_own_entries_when_they_move_up(installer, place, config):
    installer.install(place)
    edit_stop_hooks(place, lambda groups: groups[0]["hooks"].append(CHIME))
    edit_stop_hooks(place, lambda groups: groups.append({"hooks": [LINT]}))
    trust_hooks(place.files.hooks)
    trust_hooks(place.files.hooks, source="another")
    config.write_text(config.read_text().replace(':stop:0:1"]\n', ':stop:0:1"]\nenabled = false\n'))
    before, stop = entries(config), f"{place.files.hooks}:stop"

    installer.uninstall(place)

    others = {key: entry for key, entry in before.items() if key.startswith("another")}
    assert entries(config) == others | {f"{stop}:0:0": before[f"{stop}:0:1"], f"{stop}:1:0": before[f"{stop}:1:0"]}


def test_an_untrusted_hook_does_not_inherit_the_entry_of_the_position_that_it_moves_to(installer, place, config):
    installer.install(place)
    trust_hooks(place.files.hooks)
    edit_stop_hooks(place, lambda groups: groups.append({"hooks": [LINT]}))
    installer.uninstall(place)
    assert entries(config) == {}


@pytest.mark.parametrize(
    "layout",
    [
        "[hooks.state]\n'{0}:0:0' = {{ trusted_hash = 'ours' }}\n'{0}:1:0' = {{ trusted_hash = 'theirs' }}\n",
        "[hooks]\nstate = {{ '{0}:0:0' = {{ trusted_hash = 'ours' }}, '{0}:1:0' = {{ trusted_hash = 'theirs' }} }}\n",
        "[hooks.state.'{0}:0:0']\ntrusted_hash='ours'\n[tui]\nx=1\n[hooks.state.'{0}:1:0']\ntrusted_hash='theirs'\n",
    ],
)
def test_entries_move_however_they_are_laid_out(installer, place, config, layout):
    installer.install(place)
    edit_stop_hooks(place, lambda groups: groups.append({"hooks": [LINT]}))
    config.write_text(config.read_text() + layout.format(f"{place.files.hooks}:stop"))

    installer.uninstall(place)

    assert entries(config) == {f"{place.files.hooks}:stop:0:0": {"trusted_hash": "theirs"}}
    assert config.read_text().startswith(CONFIG)
