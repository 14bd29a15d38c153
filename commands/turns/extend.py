"""Adding late blocks and results to a stored turn."""

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.state import State, TurnHead
from continuity.commands.turns.content import TurnContent
from continuity.events.envelope import Draft, Envelope, facts_of
from continuity.events.types import TurnExtended


class ExtendTurn(Command, TurnContent):
    turn: str  # the id of its first event
    revision: int
    places: tuple[int, ...]
    results_only: bool
    blocks_at: int | None = None

    def decide(self, context: DecisionContext) -> Decision:
        if known := context.state.event(self.turn):
            stored = stored_revision(context.state, known)
            yield known if stored is None or self.revision <= stored else self.draft(known, context.now)

    def draft(self, known: Envelope, now: int) -> Draft:
        """It has its turn's time and place, so that whatever erases the turn by those erases this too."""
        extended = TurnExtended(
            turn=known.id,
            revision=self.revision,
            places=self.places,
            results_at=self.result_times(known.occurred_at, now),
            results_only=self.results_only,
            blocks_at=max(known.occurred_at, min(self.blocks_at, now)) if self.blocks_at else None,
            body=self.body(),
        )
        place = (known.project, known.family, known.segment, known.session)
        return Draft(extended, f"extension:{known.id}:{self.revision}", known.occurred_at, *place)


def stored_revision(state: State, turn: Envelope) -> int | None:
    """None for a turn that an erasure has touched, which grows no more."""
    head = state.get(TurnHead, turn.id) or TurnHead(facts_of(turn).get("revision", 0))
    return None if head.erased else head.revision
