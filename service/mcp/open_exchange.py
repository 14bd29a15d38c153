"""The prompt that the calling agent is answering, and its turns since. A server is not told which session calls."""

import time
from pathlib import Path

from continuity.analysis.text.cleaning import clean
from continuity.api.door_access import DoorAccess
from continuity.capture.spool import Note, Spool
from continuity.events.hosts import WITH_HOOKS
from continuity.projections.tables.turns import IN_SESSION, MAIN_THREAD, NEWEST_FIRST, Turn, turns_where
from continuity.queries.scope import Scope
from continuity.sources.projects import Projects

_LONGEST_REPLY_SECONDS = 3600  # a session that is interrupted or killed calls no hook to end its reply
_HOOK_LAG_SECONDS = 5  # a prompt that was recorded longer before the hook ran is an earlier one


def open_exchange(access: DoorAccess, projects: Projects, scope: Scope) -> frozenset[int]:
    """The positions of those turns, as far as they are recorded."""
    note = _latest_open_prompt(Spool(access.home), projects)
    turns = _last_exchange(scope, clean(note.session)) if note else []
    prompt = access.log.at(turns[0].origin) if turns else None
    if not note or not prompt or prompt.envelope.recorded_at / 1000 < note.at - _HOOK_LAG_SECONDS:
        return frozenset()
    return frozenset(turn.position for turn in turns)


def _latest_open_prompt(spool: Spool, projects: Projects) -> Note | None:
    last_notes = {note.session: note for note in spool.notes()}.values()
    here = projects.checkout_at(str(Path.cwd())).folder
    unanswered = (
        note
        for note in last_notes
        if (host := WITH_HOOKS.get(note.host))
        and note.event == host.prompt_event
        and abs(time.time() - note.at) < _LONGEST_REPLY_SECONDS
        and projects.checkout_at(note.directory).folder == here
    )
    return max(unanswered, key=lambda note: note.at, default=None)


def _last_exchange(scope: Scope, session: str) -> list[Turn]:
    prompts = f"{IN_SESSION} AND {MAIN_THREAD} AND role = 'user' AND kind IN ('message', 'command')"
    last = turns_where(scope.view, prompts, NEWEST_FIRST, 1, session=session)
    since = f"{IN_SESSION} AND {MAIN_THREAD} AND origin >= :prompt"
    return turns_where(scope.view, since, session=session, prompt=last[0].origin) if last else []
