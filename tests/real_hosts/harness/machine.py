"""A person's machine in a sandbox: Continuity, git, and a scripted model for the hosts to talk to."""

import json
import sysconfig
from contextlib import contextmanager
from pathlib import Path

from continuity.capture.spool import Spool
from tests.real_hosts.harness.sandbox import Sandbox
from tests.real_hosts.harness.scripted_model import ScriptedModel
from tests.real_hosts.harness.waiting import wait_for


@contextmanager
def new_machine(folder):
    with Sandbox(folder) as sandbox, ScriptedModel(sandbox.listener) as model:
        yield Machine(sandbox, model)


class Machine:
    def __init__(self, sandbox, model):
        self.sandbox, self.model = sandbox, model
        self.store = sandbox.home / ".local/share/continuity"
        sandbox.add_program("continuity", Path(sysconfig.get_path("scripts")) / "continuity")
        sandbox.write(self.store / "config.toml", 'embedder = "none"\n')
        sandbox.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.invalid\n[init]\ndefaultBranch = main\n")

    def new_project(self, name, files):
        """Its name is in its first commit, since repositories that share that commit are one project."""
        for path, text in files.items():
            self.sandbox.write(f"{name}/{path}", text)
        project = self.sandbox.home / name
        for command in (["init"], ["add", "."], ["commit", "-m", f"Start {name}"]):
            self.sandbox.run("git", *command, cwd=project)
        return project

    def continuity(self, *arguments, **options):
        return self.sandbox.run("continuity", *arguments, **options).stdout

    def wait_for_capture(self):
        wait_for(lambda: not Spool(self.store).waiting(), "the worker to take in the hooks' notes")

    def doctor(self):
        self.wait_for_capture()
        return json.loads(self.continuity("doctor", "--json", check=False))["checks"]

    def rows(self, query):
        self.wait_for_capture()
        result = json.loads(self.continuity("sql", "--json", query))
        return [dict(zip(result["columns"], row, strict=True)) for row in result["rows"]]

    def turns(self):
        return self.rows("select * from turns order by position")

    def tool_calls(self):
        return self.rows("select * from tool_calls")
