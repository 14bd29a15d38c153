"""A runtime's own conversation: reading it back, completing its calls, and taking turns out of it."""

from continuity.analysis.text.cleaning import clean
from continuity.api.request import count_of
from continuity.api.store import Store, Within
from continuity.api.writing.recording import Receipt, TurnReceipt, acknowledge, turn_receipt
from continuity.commands.turns.complete import CompleteCall
from continuity.commands.turns.content import ToolUse
from continuity.commands.turns.record import AbandonTurns
from continuity.commands.writer import Outcome
from continuity.events.errors import ContinuityError
from continuity.queries import conversation
from continuity.queries.conversation import Compaction, WholeTurn


def turns(store: Store, within: Within, limit: int | None, after: int | None) -> list[WholeTurn]:
    limit, after = count_of("limit", limit, least=0), count_of("after", after, least=0)
    return store.ask(
        lambda scope: conversation.whole_turns(scope, store.log, limit, after), *_named(within), exact=True
    )


def compactions(store: Store, within: Within) -> list[Compaction]:
    return store.ask(conversation.compactions, *_named(within), exact=True)


def record_result(store: Store, within: Within, call_id: str, output: object, error: object) -> TurnReceipt:
    wanted = clean(str(call_id))
    turn, place, call = store.ask(lambda scope: conversation.find_call(scope, wanted), *_named(within), exact=True)
    with store.scrubbing() as scrubbing:
        result = ToolUse.of(name="", output="" if output is None else output, error=error)
    if (result.output, result.error) == (call.output, call.error):
        outcome = Outcome(store.log.find(turn.id), store.state().family_key(turn.family), duplicate=True)
    else:
        completed = result.model_copy(update={"name": call.name, "input": call.input, "id": call.id})
        [outcome] = store.record([CompleteCall.model_construct(turn=turn.id, place=place, call=completed)])
    return turn_receipt(turn.turn_id, outcome, scrubbed=scrubbing.changed).model_copy(update={"mark": turn.mark})


def abandon(store: Store, mark: str) -> Receipt:
    envelope = store.log.find(store.ask(lambda scope: conversation.turn_marked(scope, mark).id))
    assert envelope
    # A stored key joins several of a caller's keys, and may be longer than one of them may be.
    return acknowledge(store, AbandonTurns.model_construct(source_keys=(envelope.source_key,)))


def _named(within: Within) -> Within:
    if within.family is None:
        raise ContinuityError("family: name the conversation, by its session key")
    return within
