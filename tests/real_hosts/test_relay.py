"""Work passes from host to host in one project. Each is told what the one before it did."""

from tests.real_hosts.harness.claude_code import ClaudeCode
from tests.real_hosts.harness.codex import Codex
from tests.real_hosts.harness.gemini_cli import GeminiCli
from tests.real_hosts.harness.opencode import OpenCode
from tests.real_hosts.harness.pi import Pi
from tests.real_hosts.harness.replies import Say


def test_work_begun_in_one_host_is_taken_up_in_the_next(new_project):
    with new_project("relay") as (machine, project):
        hosts = [driver(machine, project) for driver in (Pi, ClaudeCode, GeminiCli, Codex, OpenCode)]
        for host in hosts:
            host.install()
        reply = ""
        for number, host in enumerate([*hosts, hosts[0]]):
            before, reply = reply, f"Column {number} of the ledger is now rounded."
            host.open_after_install()
            [request] = host.type(f"Take up step {number} of the rounding.", Say(reply))
            host.quit()
            assert before in request.restore, host.name
