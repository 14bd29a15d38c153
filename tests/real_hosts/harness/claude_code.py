"""Drives Claude Code."""

import json

from tests.real_hosts.harness.host import KEY, Host


class ClaudeCode(Host):
    name = "claude-code"
    command = "claude"
    program = "@anthropic-ai/claude-code-linux-*/claude"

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
        }

    def one_prompt(self, prompt, options):
        return ["-p", *options, "--", prompt]
