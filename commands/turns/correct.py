"""Setting right what an earlier reader made of a turn or a session."""

from itertools import count, takewhile

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.state import State, TurnHead
from continuity.events.envelope import Draft, Envelope, event_id, facts_of
from continuity.events.types import Payload, SessionCorrected, TurnCorrected


class CorrectTurn(Command):
    """A reader corrects a turn once, so two files that tell it differently cannot take turns at it."""

    correction: TurnCorrected  # its body is scrubbed already
    erased_at: int = 0  # the position of the turn's last erasure, where the body makes allowance for that

    def decide(self, context: DecisionContext) -> Decision:
        state, correction = context.state, self.correction
        if not (turn := state.event(correction.turn)):
            return
        earlier = corrections_of(state, turn.id)
        last = (turn, *earlier)[-1]
        # One file can lack what another has, so the reader that withdrew a turn may also bring it back.
        comes_back = bool(facts_of(last).get("withdrawn")) and not correction.withdrawn
        is_news = reader_of(last) < correction.reader + comes_back
        if is_news and (correction.withdrawn or self._is_up_to_date(state, turn)):
            yield _beside(turn, correction, _key(turn.id, len(earlier) + 1))
        else:
            yield last

    def _is_up_to_date(self, state: State, turn: Envelope) -> bool:
        """The body must neither bring back what was forgotten, nor undo what the turn has gained."""
        head = state.get(TurnHead, turn.id) or TurnHead(facts_of(turn).get("revision", 0))
        fits = head.erased_at == self.erased_at and head.revision <= self.correction.revision
        return fits and self.correction.body is not None


class CorrectSession(Command):
    first_turn: str  # the id of its event

    def decide(self, context: DecisionContext) -> Decision:
        if turn := context.state.event(self.first_turn):
            yield _beside(turn, SessionCorrected(), f"automated:{turn.session}")


def reader_of(turn: Envelope) -> int:
    """The version of the reader that recorded or corrected it."""
    return int(facts_of(turn).get("reader", 1))


def corrections_of(state: State, turn: str) -> list[Envelope]:
    found = (state.event(event_id(_key(turn, ordinal))) for ordinal in count(1))
    return list(filter(None, takewhile(bool, found)))


def _key(turn: str, ordinal: int) -> str:
    return f"correction:{turn}:{ordinal}"


def _beside(turn: Envelope, data: Payload, source_key: str) -> Draft:
    """It has the turn's time and place, so that whatever erases the turn by those erases this too."""
    return Draft(data, source_key, turn.occurred_at, turn.project, turn.family, turn.segment, turn.session)
