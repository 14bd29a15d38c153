"""The command that `sessions` gives takes each host back into the session, from any folder."""

import json

import pytest

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.replies import Say
from tests.real_hosts.harness.terminal import Terminal

PROMPT, REPLY = "Round the totals to cents.", "The totals are rounded."


@pytest.mark.parametrize("driver", [ClaudeCode, Codex])
def test_the_command_resumes_the_session(new_project, driver):
    with new_project("resume") as (machine, project):
        host = driver(machine, project)
        host.ask(PROMPT, Say(REPLY))
        machine.continuity("import")
        [session] = json.loads(machine.continuity("sessions", "--json"))

        line = session["resume_command"] + (" --no-daemon" if driver is Codex else "")
        host.terminal = Terminal(machine.sandbox, ["sh", "-c", line], machine.sandbox.home, host.variables)
        host.terminal.expect(REPLY)
        host.wait_until_idle()
        assert PROMPT in host.type("And the taxes.", Say("Those too."))[0].text
        host.quit()

        machine.continuity("import")
        [resumed] = json.loads(machine.continuity("sessions", "--json"))
        assert (resumed["session_id"], resumed["outcome"]) == (session["session_id"], "Those too.")
