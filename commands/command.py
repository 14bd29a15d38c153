"""What every command is: validated fields, and a pure decision on which events follow from them."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from pydantic import ConfigDict, ValidationError

from continuity.commands.fields import first_fault
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.state import State
from continuity.events.envelope import Draft, Envelope
from continuity.events.errors import ContinuityError
from continuity.events.types import Model

# A decision yields new events, which the state takes in one by one as they come. Where the command was
# delivered before, it ends by yielding the envelope that it led to then.
Decision = Iterator[Draft | Envelope]


class DecisionContext(NamedTuple):
    state: State
    now: int
    lifecycle: Lifecycle


class Input(Model):
    model_config = ConfigDict(extra="forbid")

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """Build from outside values, or say in one line what is wrong with them."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ContinuityError(first_fault(error)) from None


class Command(Input):
    @abstractmethod
    def decide(self, context: DecisionContext) -> Decision: ...
