"""Saving a handoff for a caller from whom some families are hidden."""

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.handoffs.save import SaveHandoff
from continuity.commands.state import State
from continuity.events.envelope import Draft, Envelope, facts_of
from continuity.events.types import HandoffSaved


class SaveConfinedHandoff(Command):
    """Where its id is that of a hidden family's handoff, it takes another, and the same one each time."""

    handoff: SaveHandoff
    hidden_families: frozenset[str]  # an empty key stands for no family

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        for step in self.handoff.decide(context):
            met = _version_met(state, step)
            if met and (met.family or "") in self.hidden_families:
                beside = self.handoff.model_copy(update={"handoff_id": state.digest(facts_of(met)["handoff_id"])})
                yield from self.model_copy(update={"handoff": beside}).decide(context)
                return
            yield step


def _version_met(state: State, step: Draft | Envelope) -> Envelope | None:
    """The stored version that the step repeats, follows or precedes."""
    if isinstance(step, Envelope):
        return step
    other = (step.data.replaces or step.data.precedes) if isinstance(step.data, HandoffSaved) else None
    return state.event(other) if other else None
