"""What the drivers of all hosts share."""

import os
import re
from abc import ABC, abstractmethod
from pathlib import Path

from tests.real_hosts.harness.terminal import Terminal

PACKAGES = Path(__file__).parents[3] / ".hosts" / os.environ.get("HOSTS", "pinned") / "node_modules"
NODE = PACKAGES.parents[1] / "node" / "bin" / "node"
KEY = "made-up-key-for-the-scripted-model"


class Host(ABC):
    """Drives one host in one project. Each method that prompts returns the requests that the prompt led to."""

    name: str  # as `continuity install --host` takes it
    command: str
    program: str  # a pattern for the command's file under node_modules
    ready: str  # a pattern for a screen that takes a prompt
    busy = "esc to interrupt"

    def __init__(self, machine, project):
        self.machine, self.project = machine, project
        self.sandbox, self.model = machine.sandbox, machine.model
        installed = sorted(PACKAGES.glob(self.program))
        if not installed:
            raise FileNotFoundError(f"{PACKAGES} has no {self.command}; run these tests with `make test-hosts`")
        self.sandbox.add_program(self.command, installed[0])
        self.sandbox.add_program("node", NODE)
        self.variables = self.configure()
        self.terminal = None

    @abstractmethod
    def configure(self):
        """Writes settings that name the scripted model and turn telemetry off. Returns the host's variables."""

    @abstractmethod
    def one_prompt(self, prompt, options):
        """The arguments that run one prompt with no terminal."""

    def shows_end_of_turn(self, prompt, reply):
        """Whether the terminal shows that the turn is over, its hooks included. For a host that is driven there."""
        raise NotImplementedError

    def install(self, *options):
        return self.machine.continuity("install", "--host", self.name, "--no-import", *options)

    def uninstall(self):
        return self.machine.continuity("uninstall", "--host", self.name)

    def run(self, *arguments):
        return self.sandbox.run(self.command, *arguments, cwd=self.project, variables=self.variables).stdout

    def ask(self, prompt, *replies, options=()):
        received = self.model.script(prompt, *replies)
        printed = self.run(*self.one_prompt(prompt, options))
        if not received:
            raise RuntimeError(f"{prompt!r} never reached the model; {self.command} printed:\n{printed}")
        return received

    def launch(self, *arguments):
        """Starts the interactive program, which may begin with a dialog."""
        self.terminal = Terminal(self.sandbox, ["env", self.command, *arguments], self.project, self.variables)

    def open(self, *arguments):
        self.launch(*arguments)
        self.wait_until_idle()

    def open_after_install(self):
        """Opens the program, and does what it asks before it will run new hooks."""
        self.open()

    def quit(self):
        self.enter("/exit")
        self.terminal.wait_until(self.terminal.has_exited, f"{self.command} to exit")

    def enter(self, text):
        """Each key waits for the screen, since the hosts drop or merge keys that come faster than they draw."""
        terminal = self.terminal
        terminal.paste(text)
        terminal.expect(rf"^[❯›]?\s?({re.escape(text[:40])}|\[Pasted )[^\n]*\n─")
        terminal.press("Enter")

    def begin(self, prompt, *replies):
        """Types a prompt, and returns while its turn goes on."""
        received = self.model.script(prompt, *replies)
        self.enter(prompt)
        return received

    def type(self, prompt, *replies):
        """Types a prompt, and waits for its turn to end with the last reply."""
        received = self.begin(prompt, *replies)
        self.wait_for_reply(prompt, replies[-1].text)
        return received

    def wait_for_reply(self, prompt, reply):
        self.terminal.wait_until(lambda: self.shows_end_of_turn(prompt, reply), f"a turn to end with {reply!r}")
        self.wait_until_idle()

    def wait_until_idle(self):
        terminal = self.terminal
        terminal.wait_until(lambda: terminal.shows(self.ready) and not terminal.shows(self.busy), "the input box")

    def empty_input_box(self, text):
        """A rewind puts the prompt back there."""
        in_box = rf"^[❯›]\s{re.escape(text)}\n─"
        self.terminal.expect(in_box)
        self.terminal.press("C-u")
        self.terminal.wait_until(lambda: not self.terminal.shows(in_box), "an empty input box")
