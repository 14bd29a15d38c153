"""What hooks have told a session before, so that it is not told again what it still holds."""

from hashlib import sha256
from itertools import count
from typing import TYPE_CHECKING

from continuity.analysis.text.cleaning import clean
from continuity.capture.spool import Note
from continuity.commands.annotations import served_key
from continuity.events.envelope import Envelope, decode, event_id
from continuity.events.hosts import WITH_HOOKS
from continuity.events.log import Log, Selection
from continuity.events.types import ContextCompacted, RestoreServed, TurnRecorded
from continuity.projections.tables.annotations import compactions_of
from continuity.sources.hosts.profile import profile_of

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_START = "SessionStart"


def occasion_of(note: Note) -> str:
    return f"{note.event}:{note.cause or 'startup'}" if note.event == _START else note.event


def answer_key(log: Log, note: Note) -> str | None:
    """The key to record this hook's answer under. None if another registration of the hook has answered the call.

    A session's answers are numbered, so hooks that run at the same moment get the same key, and the log takes one.
    """
    last = None
    for number in count():
        key = sha256(ascii((note.session, occasion_of(note), number)).encode()).hexdigest()[:32]
        if (recorded := log.find(event_id(served_key(key)))) is None:
            break
        last = recorded
    return None if last and _is_same_call(log, note, last) else key


def _is_same_call(log: Log, note: Note, answer: Envelope) -> bool:
    age = note.at - answer.recorded_at / 1000
    if abs(age) > WITH_HOOKS[note.host].events[note.event]:  # the host waits no longer for one call
        return False
    progress = Selection((TurnRecorded.type, ContextCompacted.type), session=answer.session, after=answer.position)
    return age <= 0 or (note.event == _START and not log.read(progress, 1))


def missed_restore(access: "DoorAccess", note: Note) -> bool:
    """Whether the session's last compaction got no restore, as when the host was closed before the next prompt."""
    session = clean(note.session)
    compactions = access.ask(lambda scope: compactions_of(scope.view, session))
    if not compactions:
        return False
    *_, previous, last = 0, *compactions
    comes_early = profile_of(note.host).restores_before_compacting
    selection = Selection((RestoreServed.type,), session=session, after=previous if comes_early else last)
    return not any(
        isinstance(served, RestoreServed)
        and served.occasion.startswith(_START if envelope.position > last else f"{_START}:compact")
        for envelope, served, _ in map(decode, access.log.scan(selection))
    )
