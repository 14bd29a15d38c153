"""Gives what a turn's tool calls did in one shape, whichever host, runtime or version stored them."""

from collections.abc import Iterator

import orjson

from continuity.analysis.actions.calls import actions_in_notice, actions_of, folders_in, interrupts
from continuity.analysis.actions.results import Fields, how_stopped
from continuity.events.types import Action
from continuity.projections.tables.turns import Turn


def actions_in(turn: Turn) -> Iterator[Action]:
    for fields in action_fields(turn):
        yield Action.model_validate({name: fields[name] for name in fields.keys() & Action.model_fields})


def action_fields(turn: Turn) -> Iterator[Fields]:
    """Those that a reader stored, or else those that the call's name, input and output tell.

    Each has the fields of `Action` that were seen, and beside them `folders`, which lead from the session's directory
    to where a command ran, and `stopped` if it was cut short.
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
        commands = [action["command"] for action in actions if action.get("command")]
        folders = folders_in(name, arguments) if commands else {}
        if len(commands) == len(folders) == 1:  # a long command is cut at another place in each
            folders = dict(zip(commands, folders.values(), strict=True))
        for action in actions:
            yield action | {
                "folders": folders.get(action.get("command"), ()),
                "stopped": "was stopped" if interrupts(name, arguments) else how_stopped(action),
            }
