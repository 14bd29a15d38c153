"""Drives Codex, with either of the two ways in which its models call tools."""

import json

from tests.real_hosts.harness.host import KEY, Host
from tests.real_hosts.harness.replies import Call
from tests.real_hosts.harness.waiting import PATIENCE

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
    """With the default model, which calls every tool from JavaScript."""

    name = "codex"
    command = "codex"
    program = "@openai/codex-linux-*/vendor/*/bin/codex"
    ready = r"^›.*\n─+\n.* · ~/"
    model_setting = ""

    def configure(self):
        settings = _SETTINGS.format(url=self.model.url, project=self.project)
        self.sandbox.write(".codex/config.toml", self.model_setting + settings)
        return {"SCRIPTED_API_KEY": KEY}

    def one_prompt(self, prompt, options):
        return ["exec", *options, prompt]

    def shows_end_of_turn(self, prompt, reply):
        _, found, after = self.terminal.screen().rpartition(f"› {prompt}")
        return found and reply in after and "Worked for" in after

    def launch(self, *arguments, daemon=False):
        """The daemon is what people get. It costs a copy of the whole program, and holds on to closed sessions."""
        super().launch(*arguments, *([] if daemon else ["--no-daemon"]))

    def open_after_install(self):
        self.launch()
        self.terminal.choose("Trust all")
        self.wait_until_idle()

    def refuse(self):
        self.terminal.expect("Would you like to run")
        self.terminal.press_in_dialog("Escape")
        self.terminal.expect("Conversation interrupted")
        self.wait_until_idle()

    def compact(self):
        self.enter("/compact")
        self.terminal.expect(r"Context compacted.*\n.*Worked for.*\n─")
        self.wait_until_idle()

    def rewind(self, prompt):
        for key, then in (("Escape", "esc again"), ("Escape", "↵ rewind"), ("Enter", "Conversation reverted")):
            self.terminal.press(key)
            self.terminal.expect(then)
        self.empty_input_box(prompt)

    def fork(self):
        self.enter("/fork")
        self.terminal.choose("Use current")
        self.terminal.expect("Fork created")
        self.wait_until_idle()

    def clear(self):
        self.enter("/clear")
        self.terminal.wait_until(lambda: not self.terminal.shows("Worked for"), "an empty conversation")
        self.wait_until_idle()

    def shell(self, command, input_tokens=100, **options):
        return self._call(
            "exec_command", {"cmd": command, "yield_time_ms": 30_000, **options}, input_tokens=input_tokens
        )

    def add_file(self, path, line):
        return self.patch(f"*** Add File: {path}\n+{line}\n")

    def patch(self, changes):
        return self._call("apply_patch", f"*** Begin Patch\n{changes}*** End Patch\n")

    def recall(self, query):
        """Codex does not wait for an MCP server to start, so the first calls may find no such tool."""
        return self._call("recall_past_conversation", {"query": query}, "mcp__continuity", until="<continuity-record")

    def spawn(self, task):
        return Call("spawn_agent", {"task_name": "subagent", "message": task}, "collaboration")

    def wait_for_subagent(self, _request):
        return Call("wait_agent", {"timeout_ms": PATIENCE * 1000}, "collaboration")

    def _call(self, name, arguments, namespace=None, **options):
        function = f"{namespace}__{name}" if namespace else name
        return Call("exec", f"text(await tools.{function}({json.dumps(arguments)}))", **options)


class CodexWithDirectTools(Codex):
    """With a model that calls each tool by its name."""

    # The second line says that the offer of a newer model has been turned down.
    model_setting = 'model = "gpt-5.5"\nnotice.model_migrations."gpt-5.5" = "gpt-6-sol"\n'

    def spawn(self, task):
        return Call("spawn_agent", {"message": task}, "multi_agent_v1")

    def wait_for_subagent(self, request):
        subagent = json.loads(request.results[-1])["agent_id"]
        return Call("wait_agent", {"targets": [subagent], "timeout_ms": PATIENCE * 1000}, "multi_agent_v1")

    def _call(self, name, arguments, namespace=None, **options):
        return Call(name, arguments, namespace, **options)
