"""Each host connected by the repository's plugin, and then by `continuity install` as well."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.replies import Say
from tests.real_hosts.stored import prompt_turn

CHECKOUT = Path(__file__).parents[2]
TASK, LATER = "Move the ledger to PostgreSQL.", "Finish the indexes."


@pytest.fixture(scope="module", params=[(ClaudeCode, "install"), (Codex, "add")], ids=["claude-code", "codex"])
def day(new_project, request):
    driver, verb = request.param
    with new_project("plugin") as (machine, project):
        host, day = driver(machine, project), SimpleNamespace()
        marketplace = machine.sandbox.home / "marketplace"
        for folder in (".claude-plugin", "plugin"):
            shutil.copytree(CHECKOUT / folder, marketplace / folder)
        host.run("plugin", "marketplace", "add", marketplace)
        host.run("plugin", verb, "continuity@continuity")
        host.open_after_install()
        host.type(TASK, Say("The schema is moved."))
        host.quit()
        day.restored = host.ask("What is left?", Say("The indexes."))[0]
        day.checks = machine.doctor()

        host.install()
        host.open_after_install()
        day.with_both = host.type(LATER, Say("They are made."))[0]
        host.quit()
        day.turns = machine.turns()
    return day


def test_the_plugin_records_a_session_and_restores_it_to_the_next(day):
    [restore] = day.restored.restores
    assert TASK in restore


def test_the_model_is_offered_the_skill(day):
    assert "continuity:recall" in day.restored.text


def test_doctor_knows_the_plugin(day):
    assert [check for check in day.checks if check["status"] == "fault" or "trust" in check["finding"]] == []
    assert any("plugin" in check["finding"] for check in day.checks if check["name"] in ("Claude Code", "Codex"))


def test_both_kinds_of_install_together_double_nothing(day):
    assert len(day.with_both.restores) == 1
    assert prompt_turn(day.turns, LATER)["content"] == LATER
