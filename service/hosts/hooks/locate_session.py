"""The project and the family that a hook's session belongs to, and the session that a `/clear` ended."""

from contextlib import suppress
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, NamedTuple

from continuity.capture.spool import DEFERRED, Note, Spool
from continuity.queries.scope import Scope
from continuity.queries.segments import project_of_family
from continuity.sources.hosts.profile import profile_of
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_JUST_NOW_SECONDS = 60
_STILL_OPEN_SECONDS = 4 * 3600


class Whereabouts(NamedTuple):
    project: str
    family: str | None  # None for a new session


def whereabouts(access: "DoorAccess", projects: Projects, note: Note) -> Whereabouts:
    """A session that goes on stays in its project, wherever the agent's `cd` has taken the hook's directory."""
    goes_on = note.event != "SessionStart" or note.cause in ("compact", "resume", DEFERRED)
    here = access.project_at(note.directory, projects).key

    def locate(scope: Scope) -> Whereabouts:
        family = scope.names.family_named(note.session) if goes_on else None
        if family and (project := project_of_family(scope, family)):
            return Whereabouts(scope.names.project(project), family)
        return Whereabouts(scope.names.project(here), family)

    return access.ask(locate)


def predecessor(spool: Spool, start: Note) -> str | None:
    """Which session a /clear ended, since a host names only the one that it starts.

    It is the one that has just ended by /clear, else the one that was open in that folder. None if in doubt.
    """
    notes = [note for note in spool.notes() if note.host == start.host]
    # A second registration of the hook may have noted this same start.
    taken = {start.session, *(note.continues for note in notes if note.session != start.session)}
    latest = {note.session: note for note in notes if note.session not in taken}
    recent = [note for note in latest.values() if abs(start.at - note.at) < _patience(note)]
    # An agent's `cd` moves the directory that its hooks report.
    cleared = [
        note
        for note in recent
        if (note.event, note.cause) == ("SessionEnd", "clear") and _nested(note.directory, start.directory)
    ]
    still_open = [note for note in recent if note.directory == start.directory and _may_be_cleared(note)]
    candidates = cleared or _without_those_left(still_open, start)
    return candidates[0].session if len(candidates) == 1 else None


def _without_those_left(notes: list[Note], start: Note) -> list[Note]:
    """Where ends are told late, a session that was left for a new one looks open for a while.

    It counts as left if it has been silent since the other began, and its end is not overdue from then.
    """
    profile = profile_of(start.host)
    if len(notes) < 2 or not profile.late_end_seconds:
        return notes
    periods = {}
    for note in notes:
        with suppress(OSError):
            if note.transcript and note.current_stamp() and (period := profile.active_period(Path(note.transcript))):
                periods[note] = period

    def was_left(note: Note) -> bool:
        open_until = note.at if note.event == "SessionEnd" else start.at
        silent_since = periods[note][1]
        return any(
            silent_since < began and open_until - began < profile.late_end_seconds for began, _ in periods.values()
        )

    return [note for note in notes if note not in periods or not was_left(note)]


def _patience(note: Note) -> int:
    return _JUST_NOW_SECONDS if note.event == "SessionEnd" else _STILL_OPEN_SECONDS


def _may_be_cleared(note: Note) -> bool:
    return note.event != "SessionEnd" or note.cause in profile_of(note.host).clear_end_reasons


def _nested(one: str, other: str) -> bool:
    return PurePath(one).is_relative_to(other) or PurePath(other).is_relative_to(one)
