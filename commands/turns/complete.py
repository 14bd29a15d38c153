"""Gives a stored tool call its result."""

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.turns.content import ToolUse
from continuity.commands.turns.extend import ExtendTurn, stored_revision
from continuity.events.errors import ContinuityError


class CompleteCall(Command):
    turn: str  # the id of its first event
    place: int  # among the turn's calls
    call: ToolUse  # with its result

    def decide(self, context: DecisionContext) -> Decision:
        turn = context.state.event(self.turn)
        revision = stored_revision(context.state, turn) if turn else None
        if turn is None or revision is None:
            raise ContinuityError("a part of the call's turn was forgotten, so it takes no more; record a new turn")
        extension = ExtendTurn.model_construct(  # the call is scrubbed already
            turn=turn.id,
            revision=revision + 1,
            places=(self.place,),
            results_only=True,
            content="",
            tools=(self.call,),
            results_at=(context.now,),
        )
        yield extension.draft(turn, context.now)
