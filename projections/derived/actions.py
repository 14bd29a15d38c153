"""Gives what a turn's tool calls did in one shape, whichever host, runtime or version stored them."""

from collections.abc import Iterator

import orjson

from continuity.analysis.actions.calls import actions_in_notice, actions_of, folders_in, interrupts
from continuity.analysis.actions.results import Fields, how_stopped, never_ran
from continuity.events.types import Action
from continuity.projections.tables.turns import Turn


def actions_in(turn: Turn) -> Iterator[Action]:
    for fields in action_fields(turn):
        yield Action.model_validate({name: fields[name] for name in fields.keys() & Action.model_fields})


def action_fields(turn: Turn) -> Iterator[Fields]:
    """Those that a reader stored, or else those that the call's name, input and output tell.

    Each has the fields of `Action` that were seen. A command also has `folders`, which lead from the session's directory
    to where it ran, and one that was cut short has `stopped`.
    """
    if turn.kind == "notice":
        yield from ({**action, "stopped": how_stopped(action)} for action in actions_in_notice(turn.content))
    if turn.role != "assistant" or not turn.tools_json:
        return
    for call in orjson.loads(turn.tools_json):
        name, arguments = call["name"], call.get("input")
        if (actions := call.get("actions")) is None:
            outcome = {"error": bool(call.get("error")), "rejected": bool(call.get("rejected"))}
            actions = actions_of(name, arguments, call.get("output"), **outcome)
        folders = folders_in(name, arguments) if any(action.get("command") for action in actions) else {}
        for action in actions:
            yield action | {
                "folders": folders.get(action.get("command"), ()),
                "rejected": never_ran(action),
                "stopped": "was stopped" if interrupts(name, arguments) else how_stopped(action),
            }
