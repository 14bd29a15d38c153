"""The public, flat form of a turn: the arguments of `record_turn`, and one line of the product's own JSON."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

from continuity.commands.fields import in_zone
from continuity.commands.turns.record import RecordTurn
from continuity.events.errors import ContinuityError, UnknownNameError

_OF_SESSION = {"session_id": "id", "session_key": "key", "project": "project"}
_OF_TURN = frozenset(
    {"role", "content", "turn_id", "timestamp", "speaker", "tools", "embedding", "embedding_model", "item"}
)


def turn_command(fields: Mapping[str, Any], zone: tzinfo, *, relative: bool = True) -> RecordTurn:
    """`relative` lets the timestamp be one such as `2h`, which in a file would depend on when that is read."""
    if not isinstance(fields, Mapping):
        raise ContinuityError(f"expected an object with session_id, role and content, got {type(fields).__name__}")
    session, turn = {}, {}
    for name, value in fields.items():
        if name not in _OF_TURN and name not in _OF_SESSION:
            raise UnknownNameError(
                f"unknown field {name!r:.40}; a turn has {', '.join([*_OF_SESSION, *sorted(_OF_TURN)])}"
            )
        if value is None:
            continue
        if name in _OF_TURN:
            turn[name] = in_zone(value, zone, relative=relative) if name == "timestamp" else value
        else:
            session[_OF_SESSION[name]] = value
    return RecordTurn.of(session=session, **turn)
