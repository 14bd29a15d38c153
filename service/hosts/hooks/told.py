"""What hooks have told a session before, so that it is not told again what it still holds."""

from hashlib import sha256
from itertools import count
from typing import TYPE_CHECKING, Literal

from continuity.analysis.text.cleaning import clean
from continuity.capture.spool import Note
from continuity.commands.annotations import served_key
from continuity.events.envelope import Envelope, decode, event_id
from continuity.events.hosts import WITH_HOOKS
from continuity.events.log import Log, Selection
from continuity.events.types import ContextCompacted, RestoreServed, TurnRecorded
from continuity.projections.tables.annotations import compactions_of
from continuity.projections.tables.turns import IN_SESSION, MAIN_THREAD, NEWEST_FIRST, NOT_ABANDONED, turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope
from continuity.sources.hosts.profile import profile_of

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_START = "SessionStart"
RULES_CHANGED = "RulesChanged"  # the occasion of an answer to a resume that holds no restore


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


def missing_restore(access: "DoorAccess", note: Note) -> Literal["startup", "compact"] | None:
    """The kind of start whose restore a replayed conversation lacks, if any.

    The host may have been closed between a compaction and its restore. Or a rewind has taken every turn since the
    start or the compaction, and with the first of them the restore.
    """
    session = clean(note.session)
    *_, previous, last = 0, 0, *access.ask(lambda scope: compactions_of(scope.view, session))
    if rewound := access.ask(lambda scope: _last_if_all_rewound(scope, session, last)):
        holds = _was_served(access.log, session, _START, after=rewound)
    elif not last or _was_served(access.log, session, _START, after=last):
        holds = True
    else:
        comes_early = profile_of(note.host).restores_before_compacting
        holds = comes_early and _was_served(access.log, session, f"{_START}:compact", after=previous)
    return None if holds else "compact" if last else "startup"


def last_told_rules(access: "DoorAccess", note: Note, project: str) -> int:
    """The position at which a replayed conversation was last given the rules, or 0."""
    sessions, keys = access.ask(lambda scope: (_lineage(scope, clean(note.session)), scope.within(project).projects))
    selections = [Selection((RestoreServed.type,), session=session) for session in sessions]
    if note.cause == "fork" and len(sessions) == 1:
        # The host has yet to write down what this is a fork of, so the project's latest start stands for that.
        selections = [Selection((RestoreServed.type,), projects=keys)]
    told = (
        event.envelope.position
        for selection in selections
        for event in map(decode, access.log.scan(selection))
        if isinstance(event.data, RestoreServed) and event.data.occasion.startswith((_START, RULES_CHANGED))
    )
    return max(told, default=0)


def _lineage(scope: Scope, session: str) -> list[str]:
    """The session, and those that it was forked from."""
    parents = f"""SELECT (SELECT session FROM turns WHERE id = forked_from) FROM segments WHERE {VISIBLE}
        AND segment IN (SELECT segment FROM segment_sessions WHERE session = :session)"""
    sessions = [session]
    for each in sessions:
        sessions += {parent for (parent,) in scope.view.rows(parents, session=each) if parent} - set(sessions)
    return sessions


def _last_if_all_rewound(scope: Scope, session: str, after: int) -> int | None:
    """The position of the session's last turn, if none of those after that position stands."""
    since = f"{IN_SESSION} AND origin > :after AND {MAIN_THREAD}"
    if turns_where(scope.view, f"{since} AND {NOT_ABANDONED}", "", 1, session=session, after=after):
        return None
    last = turns_where(scope.view, since, NEWEST_FIRST, 1, session=session, after=after)
    return last[0].origin if last else None


def _was_served(log: Log, session: str, occasion: str, *, after: int) -> bool:
    events = map(decode, log.scan(Selection((RestoreServed.type,), session=session, after=after), page=1))
    return any(isinstance(each.data, RestoreServed) and each.data.occasion.startswith(occasion) for each in events)
