"""Drives pi, through its RPC mode."""

import json

from tests.real_hosts.harness.host import KEY, Host
from tests.real_hosts.harness.replies import Call
from tests.real_hosts.harness.waiting import PATIENCE, wait_for


class Pi(Host):
    name = command = "pi"
    program = ".bin/pi"
    full_context = 99_000

    def configure(self):
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": KEY}
        models = [{"id": "scripted", "contextWindow": 100_000}]
        self.sandbox.write(".pi/agent/models.json", json.dumps({"providers": {"own": provider | {"models": models}}}))
        settings = {"defaultProvider": "own", "defaultModel": "scripted", "compaction": {"keepRecentTokens": 1}}
        self.sandbox.write(".pi/agent/settings.json", json.dumps(settings | {"enableInstallTelemetry": False}))
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def one_prompt(self, prompt, options):
        return [*options, "-p", prompt]

    def open(self, *arguments):
        command = self.command, "--mode", "rpc", *arguments
        self._process, self._printed = self.sandbox.start(*command, cwd=self.project, variables=self.variables)

    def resume(self):
        self.open("--continue")

    def quit(self):
        self._process.stdin.close()
        self._process.wait(PATIENCE)

    def type(self, prompt, *replies):
        received = self.model.script(prompt, *replies)
        self._send("prompt", '"type":"agent_settled"', message=prompt)
        return received

    def compact(self):
        self._send("compact", '"command":"compact","success":true')

    def shell(self, command, **options):
        return Call("bash", {"command": command}, **options)

    def add_file(self, path, text):
        return Call("write", {"path": path, "content": text})

    def tool(self, name, **arguments):
        return Call(f"continuity__{name}", arguments)

    def _send(self, kind, awaited, **fields):
        before = self._printed.read_text().count(awaited)
        self._process.stdin.write(f"{json.dumps({'type': kind} | fields)}\n".encode())
        wait_for(lambda: self._printed.read_text().count(awaited) > before, awaited, self._printed.read_text)
