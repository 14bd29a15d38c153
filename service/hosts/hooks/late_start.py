"""For a host that drops or misplaces text at a session's start, and tells of no compaction. The restore comes later."""

from contextlib import suppress
from pathlib import Path

from continuity.capture.spool import Note, Spool
from continuity.hosts.hooks.locate_session import predecessor
from continuity.sources.hosts.profile import profile_of


def note_start(spool: Spool, start: Note) -> None:
    if start.follows_clear:
        start.continues = predecessor(spool, start)
    spool.add(start)
    spool.defer(start)


def start_due(spool: Spool, note: Note) -> Note | None:
    """The start that this call has to answer, if any."""
    compactions = 0
    with suppress(OSError):
        compactions = profile_of(note.host).compactions_in(Path(note.transcript or ""))
    is_compacted = compactions and spool.claim_telling(note.session, f"compaction {compactions}")
    deferred = spool.take_deferred(note.session)
    if not (deferred or is_compacted):
        return None
    cause = deferred.cause if deferred else "compact"
    return Note(note.host, "SessionStart", note.session, note.directory, note.transcript, cause)
