"""Commands that bring another log's events into this one, each under the id that it has there."""

from typing import Any

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Time
from continuity.commands.identity import Session, enter_family
from continuity.events.envelope import Draft, event_id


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


class CarryAdoption(Command):
    session: Session
    timestamp: Time

    def decide(self, context: DecisionContext) -> Decision:
        yield from enter_family(context.state, self.session, min(self.timestamp, context.now))
