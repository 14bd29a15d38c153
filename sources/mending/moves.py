"""Takes a turn out of the family that an earlier reader wrongly gave it: it is recorded again, and withdrawn there."""

from continuity.commands.projects.project import Project
from continuity.commands.turns.record import RecordTurn
from continuity.events.envelope import Envelope, event_id
from continuity.events.log import Log
from continuity.sources.mending.earlier_turns import stored_turn
from continuity.sources.mending.forgotten import Forgotten, within


def was_moved(log: Log, known: Envelope) -> bool:
    return log.find(event_id(_new_key(known))) is not None


def moved(log: Log, forgotten: Forgotten, known: Envelope, turn: RecordTurn) -> RecordTurn:
    """`turn` is the new reading of the stored turn `known`. It gains no text that was forgotten."""
    session = turn.session.model_copy(update={"project": Project.of(key=known.project)})
    turn = turn.model_copy(update={"session": session, "source_key": _new_key(known)})
    if was_moved(log, known):
        return turn
    stored = stored_turn(log, known)
    if stored.body is None:
        return forgotten.marker_for(turn)
    if not (stored.erased_at or forgotten.has_unknown_text(known.session)):
        return forgotten.masked_turn(turn)
    left = within(turn.body(), stored.body)
    return turn.model_copy(update={"content": left.content, "speaker": left.speaker, "tools": (), "results_at": ()})


def _new_key(known: Envelope) -> str:
    return f"{known.source_key}:moved"
