"""Commands that bring another log's events into this one, each under the id that it has there."""

from typing import Any

from pydantic import InstanceOf

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Time
from continuity.commands.identity import Address, Session, enter_family, segment_at
from continuity.commands.maintenance.stored_secrets import SecretsMask
from continuity.commands.projects.project import Project, enter_project
from continuity.events.envelope import Draft, Event, event_id
from continuity.events.errors import ContinuityError


class Carry(Command):
    """An ordinary command decides. Its event keeps the other log's source key, so it is known when it comes back."""

    command: Command
    type: str
    source_key: str
    facts: dict[str, Any] = {}  # those of the other log's event that the command has no field for
    occurred_at: int | None = None  # likewise

    def decide(self, context: DecisionContext) -> Decision:
        if known := context.state.event(event_id(self.source_key)):
            yield known
            return
        for step in self.command.decide(context):
            if isinstance(step, Draft) and step.data.type == self.type:
                data, at = step.data.model_copy(update=self.facts), self.occurred_at or step.occurred_at
                step = step._replace(source_key=self.source_key, data=data, occurred_at=min(at, step.occurred_at))
            yield step


class CopyEvent(Command):
    """Records the event as it is, scrubbed, in this log's project, family and segment."""

    event: InstanceOf[Event]
    project: Project | None

    def decide(self, context: DecisionContext) -> Decision:
        state, (envelope, data, vectors) = context.state, self.event
        at = min(envelope.occurred_at, context.now)
        project = (yield from enter_project(state, self.project, at)) if self.project else None
        family = envelope.family and state.family_key(envelope.family)
        segment = None
        if project and family and envelope.segment:
            segment = segment_at(context, Address(project, family, None, envelope.session), at).segment
        if body := getattr(data, "body", None):
            data = data.model_copy(update={"body": SecretsMask().over(body)})
        if width := state.other_width(data):
            raise ContinuityError(f"its model's vectors are {width} wide here; give one of the models another name")
        yield Draft(data, envelope.source_key, at, project, family, segment, envelope.session, vectors)


class CarryAdoption(Command):
    session: Session
    timestamp: Time

    def decide(self, context: DecisionContext) -> Decision:
        yield from enter_family(context.state, self.session, min(self.timestamp, context.now))
