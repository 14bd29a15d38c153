"""Which session a `/clear` ended. The host names only the one that it starts."""

from pathlib import PurePath

from continuity.capture.spool import Note, Spool

_JUST_NOW_SECONDS = 60
_STILL_OPEN_SECONDS = 4 * 3600


def predecessor(spool: Spool, start: Note) -> str | None:
    """The one session that has just ended by /clear, else the one that was open in that folder. None if in doubt."""
    # In this order, a note that a worker moves meanwhile is seen at least once.
    notes = [note for note in (*spool.waiting().values(), *spool.heard().values()) if note.host == start.host]
    taken = {start.session, *(note.continues for note in notes)}
    latest = {note.session: note for note in sorted(notes, key=lambda note: note.at) if note.session not in taken}
    recent = [note for note in latest.values() if abs(start.at - note.at) < _patience(note)]
    # An agent's `cd` moves the directory that its hooks report.
    cleared = [
        note
        for note in recent
        if (note.event, note.cause) == ("SessionEnd", "clear") and _nested(note.directory, start.directory)
    ]
    candidates = cleared or [note for note in recent if note.directory == start.directory and _may_be_cleared(note)]
    return candidates[0].session if len(candidates) == 1 else None


def _patience(note: Note) -> int:
    return _JUST_NOW_SECONDS if note.event == "SessionEnd" else _STILL_OPEN_SECONDS


def _may_be_cleared(note: Note) -> bool:
    """Codex gives `other` as the reason of every end."""
    return note.event != "SessionEnd" or (note.host == "codex" and note.cause in (None, "other"))


def _nested(one: str, other: str) -> bool:
    return PurePath(one).is_relative_to(other) or PurePath(other).is_relative_to(one)
