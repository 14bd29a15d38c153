"""Codex trusts each hook by its place in the file, and skips the others without a word."""

import json
from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.replies import Say
from tests.real_hosts.stored import complaints


@pytest.fixture(scope="module")
def day(new_project):
    with new_project("trust") as (machine, project):
        codex, day, home = Codex(machine, project), SimpleNamespace(), machine.sandbox.home
        add_own_hook(home, "earlier")
        trust(codex)
        codex.install()
        codex.ask("Is this recorded?", Say("It is not."))
        day.untrusted_turns, day.untrusted_checks = machine.turns(), machine.doctor()

        add_own_hook(home, "later")
        trust(codex)
        day.trusted_checks = machine.doctor()
        day.ran_before = own_hooks_that_run(codex)
        codex.uninstall()
        day.ran_after = own_hooks_that_run(codex)
        day.settings = (home / ".codex/config.toml").read_text()
    return day


def add_own_hook(home, name):
    path = home / ".codex/hooks.json"
    settings = json.loads(path.read_text()) if path.exists() else {"hooks": {"Stop": []}}
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": f"touch ~/{name}.ran"}]})
    path.write_text(json.dumps(settings, indent=2))


def trust(codex):
    codex.open_after_install()
    codex.quit()


def own_hooks_that_run(codex):
    for earlier in codex.sandbox.home.glob("*.ran"):
        earlier.unlink()
    codex.ask("Say something.", Say("Something."))
    return {path.stem for path in codex.sandbox.home.glob("*.ran")}


def about_codex(checks):
    return [check["finding"] for check in complaints(checks) if check["name"] == "Codex"]


def test_doctor_warns_while_only_the_person_s_own_hook_is_trusted(day):
    assert day.untrusted_turns == []
    assert any("trust" in finding for finding in about_codex(day.untrusted_checks))


def test_doctor_is_content_once_the_hooks_are_trusted(day):
    assert about_codex(day.trusted_checks) == []


def test_the_person_s_own_hooks_run_beside_continuity_s(day):
    assert day.ran_before == {"earlier", "later"}


def test_the_person_s_own_hooks_still_run_after_uninstall(day):
    assert day.ran_after == {"earlier", "later"}


def test_uninstall_leaves_trust_in_the_person_s_own_hooks_alone(day):
    assert day.settings.count("trusted_hash") == 2
