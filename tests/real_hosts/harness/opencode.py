"""Drives OpenCode, through the server that its terminal talks to."""

import json
import re
import sys

from tests.real_hosts.harness.host import KEY, Host
from tests.real_hosts.harness.replies import Call
from tests.real_hosts.harness.waiting import PATIENCE, wait_for

_MODEL = {"providerID": "own", "modelID": "scripted"}
_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "SHARE")
# It runs inside the sandbox, since nothing else reaches the server.
_CLIENT = """
import sys, urllib.request as web
request = web.Request(sys.argv[1], sys.stdin.buffer.read() or None, {"Content-Type": "application/json"})
sys.stdout.buffer.write(web.urlopen(request).read())
"""


class OpenCode(Host):
    name = command = "opencode"
    program = "opencode-linux-*/bin/opencode"
    full_context = 99_000

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"scripted": {"limit": {"context": 100_000, "output": 4_000}}},
        }
        settings = {"model": "own/scripted", "small_model": "own/scripted", "enabled_providers": ["own"]}
        settings |= {"provider": {"own": provider}, "share": "disabled", "experimental": {"openTelemetry": False}}
        self.sandbox.write(".config/opencode/opencode.json", json.dumps(settings))
        switches = {f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF}
        return switches | {"PWD": str(self.project), "npm_config_offline": "true"}

    def one_prompt(self, prompt, options):
        return ["run", *options, *prompt.split()]

    def open(self):
        self.resume()
        self.session = self.call("/session", {})["id"]

    def resume(self):
        command = self.command, "serve", "--hostname", "127.0.0.1"
        self._process, printed = self.sandbox.start(*command, cwd=self.project, variables=self.variables)
        address = wait_for(lambda: re.search(r"http://[\d.:]+\s", printed.read_text()), "OpenCode", printed.read_text)
        self._url = address[0].strip()

    def quit(self):
        self._process.terminate()
        self._process.wait(PATIENCE)
        self._process.stdin.close()

    def type(self, prompt, *replies):
        received = self.model.script(prompt, *replies)
        self.call(f"/session/{self.session}/message", {"parts": [{"type": "text", "text": prompt}]})
        return received

    def compact(self):
        self.call(f"/session/{self.session}/summarize", _MODEL)

    def undo(self):
        messages = self.call(f"/session/{self.session}/message")
        last = [message["info"]["id"] for message in messages if message["info"]["role"] == "user"][-1]
        self.call(f"/session/{self.session}/revert", {"messageID": last})

    def fork(self):
        self.session = self.call(f"/session/{self.session}/fork", {})["id"]

    def call(self, path, body=None):
        sent = "" if body is None else json.dumps(body)
        return json.loads(self.sandbox.run(sys.executable, "-ISc", _CLIENT, self._url + path, stdin=sent).stdout)

    def shell(self, command, **options):
        return Call("bash", {"command": command, "description": "Run it"}, **options)

    def add_file(self, path, text):
        return Call("write", {"filePath": str(self.project / path), "content": text})

    def tool(self, name, **arguments):
        return Call(f"continuity_{name}", arguments)
