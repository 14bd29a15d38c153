"""Drives Gemini CLI, in its terminal."""

import json
import re

from tests.real_hosts.harness.host import KEY, Host
from tests.real_hosts.harness.replies import Call


class GeminiCli(Host):
    name = "gemini-cli"
    command = "gemini"
    program = ".bin/gemini"
    ready = "Type your message"
    busy = "esc to cancel|Executing Hook"
    full_context = 900_000

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
            "ui": {"showSpinner": False},
        }
        self.sandbox.write(".gemini/settings.json", json.dumps(settings))
        return {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def one_prompt(self, prompt, options):
        return ["--yolo", *options, "-p", prompt]

    def open(self, *arguments):
        super().open("--yolo", *arguments)

    def resume(self):
        self.open("--resume", "latest")
        self.terminal.expect("^✦")  # it takes prompts before it has loaded the session

    def enter(self, text):
        """It takes an Enter that comes just after a paste for a new line, so the key is pressed until it counts."""
        terminal = self.terminal
        terminal.paste(text)
        terminal.expect(re.escape(text[:40]))
        terminal.wait_until(lambda: not terminal.shows(self.ready), "the text in the input box")
        terminal.press_until("Enter", lambda: terminal.shows(self.ready) or terminal.has_exited())

    def shows_end_of_turn(self, prompt, reply):
        return self.terminal.shows(re.escape(reply))

    def compact(self):
        self._command("/compress", "Compresses the context", lambda: self.terminal.shows("history compressed"))
        self.wait_until_idle()

    def clear(self):
        self._command("/clear", "Clear the screen", lambda: not self.terminal.shows("^✦"))
        self.wait_until_idle()

    def rewind(self, prompt):
        """To before the last prompt, which comes back in the input box."""
        terminal = self.terminal
        self._command("/rewind", "Jump back", lambda: terminal.shows("Stay at current position"))
        terminal.press("Up")
        terminal.expect(rf"● +{re.escape(prompt)}")
        terminal.press("Enter")
        terminal.expect("Rewind conversation")
        terminal.press("Enter")
        terminal.wait_until(lambda: not terminal.shows("Rewind conversation"), "the dialog to close")
        terminal.press_until("C-u", lambda: terminal.shows(self.ready))

    def quit(self):
        self._command("/quit", "Exit the cli", self.terminal.has_exited)

    def _command(self, name, description, is_done):
        """Enter takes the first suggestion, which for a moment is that of another command."""
        terminal = self.terminal
        terminal.paste(name)
        terminal.expect(rf"{name}\s+▀+\s+{name[1:]}\b[^\n]*{description}")
        terminal.press_until("Enter", is_done)

    def shell(self, command, **options):
        return Call("run_shell_command", {"command": command}, **options)

    def add_file(self, path, text):
        return Call("write_file", {"file_path": path, "content": text})

    def tool(self, name, **arguments):
        return Call(f"mcp_continuity_{name}", arguments)
