"""Drives Codex."""

from tests.real_hosts.harness.host import KEY, Host

_SETTINGS = """\
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
remote_plugin = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
"""


class Codex(Host):
    name = "codex"
    command = "codex"
    program = "@openai/codex-linux-*/vendor/*/bin/codex"

    def configure(self):
        self.sandbox.write(".codex/config.toml", _SETTINGS.format(url=self.model.url, project=self.project))
        return {"SCRIPTED_API_KEY": KEY}

    def one_prompt(self, prompt, options):
        return ["exec", *options, prompt]
