"""What the drivers of all hosts share."""

import os
from abc import ABC, abstractmethod
from pathlib import Path

from tests.real_hosts.harness.terminal import Terminal

PACKAGES = Path(__file__).parents[3] / ".hosts" / os.environ.get("HOSTS", "pinned") / "node_modules"
KEY = "made-up-key-for-the-scripted-model"


class Host(ABC):
    """Drives one host in one project. Each method that prompts returns the requests that the prompt led to."""

    name: str  # as `continuity install --host` takes it
    command: str
    program: str  # a pattern for the command's file under node_modules

    def __init__(self, machine, project):
        self.machine, self.project = machine, project
        self.sandbox, self.model = machine.sandbox, machine.model
        installed = sorted(PACKAGES.glob(self.program))
        if not installed:
            raise FileNotFoundError(f"{PACKAGES} has no {self.command}; run these tests with `make test-hosts`")
        self.sandbox.add_program(self.command, installed[0])
        self.variables = self.configure()
        self.terminal = None

    @abstractmethod
    def configure(self):
        """Writes settings that name the scripted model and turn telemetry off. Returns the host's variables."""

    @abstractmethod
    def one_prompt(self, prompt, options):
        """The arguments that run one prompt with no terminal."""

    def install(self):
        return self.machine.continuity("install", "--host", self.name, "--no-import")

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

    def open_terminal(self, *arguments):
        command = [self.sandbox.programs / self.command, *arguments]
        self.terminal = Terminal(self.sandbox, ["env", *command], self.project, self.variables)
        return self.terminal
