"""Gives what a turn's tool calls did in one shape, whichever host, runtime or version stored them."""

from collections.abc import Iterator

import orjson

from continuity.analysis.actions.calls import actions_in_notice, actions_of
from continuity.events.types import Action, StoredCall
from continuity.projections.tables.turns import Turn


def actions_in(turn: Turn) -> Iterator[Action]:
    """Those that a reader stored, or else those that the call's name, input and output tell."""
    if turn.kind == "notice":
        yield from map(Action.model_validate, actions_in_notice(turn.content))
    if turn.role != "assistant" or not turn.tools_json:
        return
    for call in map(StoredCall.model_validate, orjson.loads(turn.tools_json)):
        if call.actions is None:
            told = actions_of(call.name, call.input, call.output, error=call.error, rejected=call.rejected)
            yield from map(Action.model_validate, told)
        else:
            yield from call.actions
