"""What reaches the model before an edit: through `install`, the plugin, and both."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from continuity.analysis.text.tokens import count_tokens
from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex, CodexWithDirectTools
from tests.real_hosts.harness.replies import Call, Say
from tests.real_hosts.stored import complaints, holding

CHECKOUT = Path(__file__).parents[2]
RULE = "Never put floats into rates.py, because the auditors compare whole cents."
OTHER_RULE = "Always keep taxes.py sorted by country."
NOTICE = "From earlier sessions."


def write(host, *names, line):
    """The calls that write the files: one for each in Claude Code, and one patch in Codex."""
    if isinstance(host, Codex):
        files = "".join(f"*** Add File: {name}\n+{line}\n" for name in names)
        return [host.patch(files)]
    return [Call("Write", {"file_path": str(host.project / name), "content": f"{line}\n"}) for name in names]


def work(host, prompt, *steps):
    """The last request of a new session."""
    for name in ("rates.py", "taxes.py"):
        (host.project / name).unlink(missing_ok=True)  # Claude Code overwrites no file that it has not read
    options = ["--allowedTools", "Write"] if isinstance(host, ClaudeCode) else []
    host.machine.wait_for_capture()
    return host.ask(prompt, *steps, Say("It is written."), options=options)[-1]


def notes(request):
    return [record for record in request.restores if NOTICE in record]


@pytest.fixture(scope="module", params=[ClaudeCode, Codex, CodexWithDirectTools], ids=["claude", "scripts", "direct"])
def day(new_project, request):
    with new_project("edits") as (machine, project):
        host, day = request.param(machine, project), SimpleNamespace()
        host.install()
        host.open_after_install()
        host.type(RULE, Say("Understood."))
        host.type(OTHER_RULE, Say("Agreed."))
        host.quit()
        day.checks = machine.doctor()

        day.plain = work(host, "Add a plain module.", *write(host, "plain.py", line="A = 1"))
        both = write(host, "rates.py", "taxes.py", line="B = 2")
        day.installed = work(host, "Add the rates.", *both, *write(host, "rates.py", line="B = 3"))
        day.written = (project / "rates.py").read_text()
        day.served = machine.rows("select * from events where type = 'restore_served'")
        day.why = machine.continuity("why", "taxes.py", cwd=project)

        marketplace = machine.sandbox.home / "marketplace"
        for folder in (".claude-plugin", "plugin"):
            shutil.copytree(CHECKOUT / folder, marketplace / folder)
        host.run("plugin", "marketplace", "add", marketplace)
        host.run("plugin", "add" if isinstance(host, Codex) else "install", "continuity@continuity")
        host.open_after_install()
        host.quit()
        day.with_both = work(host, "Raise the rates.", *write(host, "rates.py", line="C = 4"))
        host.uninstall()
        day.with_plugin = work(host, "Lower the rates.", *write(host, "rates.py", line="D = 5"))
        day.turns, day.calls = machine.turns(), machine.tool_calls()
    return day


def test_doctor_finds_the_hook_installed_and_trusted(day):
    assert complaints(day.checks) == []


def test_a_file_of_which_nothing_was_said_costs_nothing(day):
    assert notes(day.plain) == []


def test_each_file_s_rule_reaches_the_model_once(day):
    told = notes(day.installed)
    assert [sum(rule in each for each in told) for rule in (RULE, OTHER_RULE)] == [1, 1]
    assert max(map(count_tokens, told)) <= 150


def test_the_edits_go_through(day):
    assert day.written == "B = 3\n"


def test_it_is_logged_and_not_stored_as_a_turn(day):
    assert sum("PreToolUse" in str(event) for event in day.served) == len(notes(day.installed)) > 0
    assert not holding(day.turns, NOTICE)
    assert not holding(day.calls, NOTICE, "output")


def test_the_plugin_tells_it_once_with_or_without_an_install(day):
    assert [[RULE in each for each in notes(request)] for request in (day.with_both, day.with_plugin)] == [[True]] * 2


def test_why_finds_the_host_s_edit(day):
    assert 'The user asked: "Add the rates."' in day.why
