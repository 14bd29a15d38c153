"""Work that is begun in one host and taken up in the other."""

from types import SimpleNamespace

import pytest

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.replies import Say
from tests.real_hosts.stored import prompt_turn

IN_CLAUDE, CLAUDE_S_REPLY = "Move the ledger to PostgreSQL.", "The schema is moved, and the indexes are left."
IN_CODEX, CODEX_S_REPLY = "Finish the indexes.", "The indexes are made, and the backfill is left."


@pytest.fixture(scope="module")
def day(new_project):
    with new_project("both") as (machine, project):
        claude, codex, day = ClaudeCode(machine, project), Codex(machine, project), SimpleNamespace()
        claude.install()
        codex.install()
        claude.open_after_install()
        claude.type(IN_CLAUDE, Say(CLAUDE_S_REPLY))
        claude.quit()

        codex.open_after_install()
        day.in_codex = codex.type(IN_CODEX, Say(CODEX_S_REPLY))[0]
        codex.quit()
        day.back_in_claude = claude.ask("What is left?", Say("The backfill."))[0]

        elsewhere = machine.new_project("garden", {"beds.txt": "Beans\n"})
        day.elsewhere = ClaudeCode(machine, elsewhere).ask("What grows here?", Say("Beans."))[0]

        codex.install("--project", project)
        codex.open_after_install()
        day.installed_twice = codex.type("Run the backfill.", Say("It has run."))[0]
        codex.quit()
        day.turns = machine.turns()
    return day


def test_codex_is_told_of_the_work_in_claude_code(day):
    [restore] = day.in_codex.restores
    assert IN_CLAUDE in restore
    assert CLAUDE_S_REPLY in restore


def test_claude_code_is_told_of_the_work_in_codex(day):
    [restore] = day.back_in_claude.restores
    assert IN_CODEX in restore
    assert CODEX_S_REPLY in restore


def test_the_hosts_share_a_project_and_no_family(day):
    first, second = prompt_turn(day.turns, IN_CLAUDE), prompt_turn(day.turns, IN_CODEX)
    assert first["project"] == second["project"]
    assert first["family"] != second["family"]


def test_another_project_is_told_nothing(day):
    assert day.elsewhere.restores == []


def test_installs_for_the_user_and_for_the_project_give_one_restore(day):
    assert len(day.installed_twice.restores) == 1
