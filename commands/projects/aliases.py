"""Joining keys to a project, with nothing else to record."""

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Key, Time
from continuity.commands.projects.project import Project, enter_project
from continuity.events.envelope import Draft
from continuity.events.types import ProjectAliased


class AliasProject(Command):
    """A host has named the remote of a directory that is gone, for which other hosts will give only the path."""

    former: Key
    project: Key
    timestamp: Time | None = None

    def decide(self, context: DecisionContext) -> Decision:
        key = context.state.project_key(self.project)
        if key != self.former:
            at = context.lifecycle.effective_time(self.timestamp, None, context.now)
            yield Draft(ProjectAliased(former=self.former), f"alias:{self.former}", at, project=key)


class JoinKeys(Command):
    project: Project
    timestamp: Time | None = None

    def decide(self, context: DecisionContext) -> Decision:
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        yield from enter_project(context.state, self.project, at)
