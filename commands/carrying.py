"""Commands that bring another log's events into this one, each under the id that it has there."""

from dataclasses import replace
from typing import Any

from continuity.commands.command import Command, Context, Decision
from continuity.commands.fields import Key, Time
from continuity.commands.identity import Session, find_family
from continuity.commands.projects import Project, enter_project
from continuity.events.envelope import Draft, event_id
from continuity.events.types import ContentSuperseded


class Carry(Command):
    """An ordinary command decides. Its event keeps the other log's source key, so it is known when it comes back."""

    command: Command
    type: str
    source_key: str
    facts: dict[str, Any] = {}  # those of the other log's event that the command has no field for

    def decide(self, context: Context) -> Decision:
        if known := context.state.event(event_id(self.source_key)):
            yield known
            return
        for step in self.command.decide(context):
            if isinstance(step, Draft) and step.data.type == self.type:
                step = replace(step, source_key=self.source_key, data=step.data.model_copy(update=self.facts))
            yield step


class CarryAdoption(Command):
    session: Session
    timestamp: Time

    def decide(self, context: Context) -> Decision:
        yield from find_family(context.state, self.session, min(self.timestamp, context.now))


class CarryAlias(Command):
    project: Project
    timestamp: Time

    def decide(self, context: Context) -> Decision:
        yield from enter_project(context.state, self.project, min(self.timestamp, context.now))


class CarrySupersession(Command):
    superseded: ContentSuperseded
    source_key: Key
    timestamp: Time

    def decide(self, context: Context) -> Decision:
        if target := context.state.event(self.superseded.target.partition(".")[0]):
            at = min(self.timestamp, context.now)
            yield Draft(self.superseded, self.source_key, at, target.project, target.family)
