"""Drives Claude Code."""

import json
import re

from tests.real_hosts.harness.host import KEY, Host
from tests.real_hosts.harness.waiting import PATIENCE


class ClaudeCode(Host):
    name = "claude-code"
    command = "claude"
    program = "@anthropic-ai/claude-code-linux-*/claude"
    ready = r"^❯.*\n─"

    def configure(self):
        settings = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.sandbox.write(".claude.json", json.dumps(settings))
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_TMPDIR": self.sandbox.environment["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
            "MCP_TIMEOUT": str(PATIENCE * 1000),  # on a busy machine, a server can miss the usual 30 seconds
        }

    def one_prompt(self, prompt, options):
        return ["-p", *options, "--", prompt]

    def shows_end_of_turn(self, prompt, reply):
        return self.terminal.shows(rf"{re.escape(reply)}\n. \w+ for \d")

    def refuse(self, reason):
        self.terminal.expect("Do you want to proceed")
        self.terminal.point_at("No")
        self.terminal.press_in_dialog("Tab")
        self.terminal.paste(reason)
        self.terminal.expect(re.escape(reason))
        self.terminal.press_in_dialog("Enter")

    def compact(self):
        before = self.model.summaries
        self.enter("/compact")
        self.terminal.wait_until(lambda: self.model.summaries > before, "the request for a summary")
        self.terminal.expect(r"/compact\n.*Compacted(?![\s\S]*❯ /compact)")
        self.wait_until_idle()

    def rewind(self, prompt):
        self.enter("/rewind")
        self.terminal.expect(r"❯ \(current\)")
        self.terminal.choose(prompt, key="Up")
        self.terminal.choose("Restore conversation")
        self.empty_input_box(prompt)

    def clear(self):
        self.enter("/clear")
        self.terminal.wait_until(lambda: not self.terminal.shows("^●"), "an empty conversation")
        self.wait_until_idle()
