"""Joining a key to a project before anything has been recorded under it."""

from continuity.commands.command import Command, Context, Decision
from continuity.commands.fields import Key, Time
from continuity.events.envelope import Draft
from continuity.events.types import ProjectAliased


class AliasProject(Command):
    """A host has named the remote of a directory that is gone, for which other hosts will give only the path."""

    former: Key
    project: Key
    timestamp: Time | None = None

    def decide(self, context: Context) -> Decision:
        key = context.state.project_key(self.project)
        if key != self.former:
            at = context.lifecycle.effective_time(self.timestamp, None, context.now)
            yield Draft(ProjectAliased(former=self.former), f"alias:{self.former}", at, project=key)
