"""Joining keys to a project, with nothing else to record."""

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Key, Time
from continuity.commands.projects.merged import alias_draft
from continuity.commands.projects.project import Project, enter_project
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
            yield alias_draft(ProjectAliased(former=self.former), key, at)


class JoinKeys(Command):
    project: Project
    timestamp: Time | None = None

    def decide(self, context: DecisionContext) -> Decision:
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        yield from enter_project(context.state, self.project, at)


class MergeProjects(Command):
    keys: tuple[Key, ...]  # of the old project. Queries take some keys for one project that no alias joins
    gone: tuple[Key, ...] = ()  # those that are folders which no longer exist
    into: Project
    timestamp: Time | None = None

    def decide(self, context: DecisionContext) -> Decision:
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        project = yield from enter_project(context.state, self.into, at)
        for key in map(context.state.project_key, self.keys):
            if key != project:
                yield alias_draft(ProjectAliased(former=key, by_hand=True, folder_gone=key in self.gone), project, at)
