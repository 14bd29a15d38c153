"""A host's own rules can deny a call without asking anybody. Such a call never ran."""

import pytest

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex, CodexWithDirectTools
from tests.real_hosts.harness.replies import Call, Say
from tests.sources.test_actions import without_refusals

TASK = "Tidy the ledger."
ALLOWED, DENIED = "python3 -m unittest", "rm -f old.log"


def restore_after_import(machine, project):
    machine.continuity("import")
    assert (project / "old.log").exists()
    restore = machine.continuity("restore", "--after", "compaction", "--project", "ledger")
    return without_refusals(restore)


@pytest.mark.parametrize("driver", [Codex, CodexWithDirectTools])
def test_what_codex_denies_is_not_restored_as_run(new_project, driver):
    with new_project("denied") as (machine, project):
        codex = driver(machine, project)
        calls = (
            codex.shell(ALLOWED),
            codex.shell(DENIED),
            codex.shell("make test", sandbox_permissions="require_escalated", justification="It needs the network."),
            codex.add_file("notes.txt", "A note."),
        )
        codex.ask(TASK, *calls, Say("I was not allowed to."), options=["-s", "read-only"])
        restore = restore_after_import(machine, project)
    assert ALLOWED in restore
    assert not [each for each in (DENIED, "make test", "notes.txt") if each in restore]


def test_what_claude_code_denies_is_not_restored_as_run(new_project):
    with new_project("denied") as (machine, project):
        calls = [Call("Bash", {"command": command}) for command in (ALLOWED, DENIED, "make test")]
        rules = ["--permission-mode", "manual", "--allowedTools", "Bash(python3 *)", "--disallowedTools", "Bash(rm *)"]
        ClaudeCode(machine, project).ask(TASK, *calls, Say("I was not allowed to."), options=rules)
        restore = restore_after_import(machine, project)
    assert ALLOWED in restore
    assert not [each for each in (DENIED, "make test") if each in restore]
