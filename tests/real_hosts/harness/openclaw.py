"""Drives OpenClaw's gateway, through a stand-in for Telegram."""

import json
import sqlite3
from contextlib import closing, contextmanager

from tests.real_hosts.harness.host import KEY, Host
from tests.real_hosts.harness.replies import Call
from tests.real_hosts.harness.telegram import TOKEN, Telegram
from tests.real_hosts.harness.waiting import PATIENCE, wait_for

_SWITCHES = ("NO_AUTO_UPDATE", "DISABLE_BONJOUR", "NO_RESPAWN", "OFFLINE")


class OpenClaw(Host):
    name = command = "openclaw"
    program = ".bin/openclaw"
    full_context = 99_000

    def configure(self):
        self.telegram = Telegram(self.sandbox.listen())
        self.settings_file = self.sandbox.home / ".openclaw/openclaw.json"
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": KEY}
        models = [{"id": "scripted", "name": "Scripted", "contextWindow": 100_000}]
        agent = {
            "model": {"primary": "own/scripted"},
            "workspace": str(self.project),
            "skipBootstrap": True,
            "heartbeat": {"every": "0m"},
            "compaction": {"mode": "default", "keepRecentTokens": 1, "memoryFlush": {"enabled": False}},
        }
        channel = {
            "botToken": TOKEN,
            "apiRoot": self.telegram.url,
            "dmPolicy": "open",
            "allowFrom": ["*"],
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": False}},
            "streaming": {"mode": "off"},
        }
        settings = {
            "models": {"providers": {"own": provider | {"models": models}}, "catalogRefresh": {"enabled": False}},
            "agents": {"defaults": agent},
            "channels": {"telegram": channel},
            "commands": {"allowFrom": {"*": ["*"]}},
            "session": {"dmScope": "per-channel-peer"},
            "gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": KEY}},
            "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}},
            "tools": {"profile": "coding"},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "logging": {"file": str(self.sandbox.folder / "openclaw.log")},
        }
        self.sandbox.write(self.settings_file, json.dumps(settings, indent=2))
        return {f"OPENCLAW_{switch}": "1" for switch in _SWITCHES}

    def one_prompt(self, prompt, options):
        return ["agent", "--local", "--agent", "main", *options, "-m", prompt]

    def change_settings(self, change):
        settings = json.loads(self.settings_file.read_text())
        change(settings)
        self.settings_file.write_text(json.dumps(settings, indent=2))

    @contextmanager
    def gateway(self):
        process, self._printed = self.sandbox.start(
            self.command, "gateway", "run", cwd=self.sandbox.home, variables=self.variables
        )
        try:
            # Its first start loads thousands of modules, and takes as long as two other steps may.
            self._wait_for(lambda: "http server listening" in self._printed.read_text(), "the gateway to listen")
            self._wait_for(self.telegram.is_polled.is_set, "the gateway to ask for messages")
            yield
        finally:
            process.terminate()
            process.wait(PATIENCE)
            self.telegram.close()

    def write(self, person, text, *replies, group=None):
        """Sends a message, and waits for the last reply to reach the chat. Returns the requests that it led to."""
        received = self.model.script(text, *replies)
        self.send(person, text, replies[-1].text, group=group)
        return received

    def send(self, person, text, answer, group=None):
        sent = self.telegram.sent
        before = len(sent)
        self.telegram.write(person, text, group)
        self._wait_for(
            lambda: any(chat == (group or person.id) and answer in said for chat, said in sent[before:]),
            f"{answer!r} in answer to {text!r}",
        )

    def call(self, method, **parameters):
        """As the gateway's web page does."""
        options = "--json", "--timeout", PATIENCE * 1000, "--params", json.dumps(parameters)
        return json.loads(self.run("gateway", "call", method, *options))

    def entry_id(self, prompt):
        """The host's own id of a message."""
        path = self.sandbox.home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            sql = "SELECT json_extract(event_json, '$.id') FROM transcript_events WHERE json_extract(event_json, ?) = ?"
            return db.execute(sql, ("$.message.content", prompt)).fetchone()[0]

    def shell(self, command, **arguments):
        return Call("exec", {"command": command} | arguments)

    def tool(self, name, **arguments):
        """With a model that it does not know, OpenClaw puts a plugin's tools behind this one."""
        return Call("tool_call", {"id": f"continuity__{name}", "args": arguments})

    def _wait_for(self, condition, what):
        wait_for(condition, what, lambda: f"{self.telegram.sent[-3:]}\n{self._printed.read_text()[-4000:]}")
