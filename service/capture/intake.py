"""Takes the spool into the log, by the same import that `continuity import` runs."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from continuity.capture.fault_log import Faults
from continuity.capture.spool import Note, Notes, Spool
from continuity.commands.annotations import RecordServed
from continuity.commands.identity import Session
from continuity.commands.projects.git import branch_of
from continuity.commands.sessions import Split
from continuity.commands.state import State
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.log import Log
from continuity.events.types import RestoreServed
from continuity.sources.hosts.profile import profile_of
from continuity.sources.projects import Projects
from continuity.sources.report import Tally

if TYPE_CHECKING:  # most starts have nothing to import, and need not load the readers
    from continuity.sources.importer import Handle


class Recorder(NamedTuple):
    """What an intake needs of the store."""

    home: Path
    log: Log
    projects: Projects
    handle: "Handle"
    import_transcript: Callable[[str, float], Tally]  # within so many seconds


class Intake:
    """One pass over what is due. What does not fit into its `seconds` stays in the spool."""

    def __init__(self, recorder: Recorder, seconds: float = math.inf, *, all_watched: bool = False) -> None:
        self._recorder = recorder
        self._projects = recorder.projects
        self._deadline = time.monotonic() + seconds
        self._spool = Spool(recorder.home)
        self._faults = Faults(recorder.home)
        self._due: dict[str, Notes] = {}
        for path, note in self._spool.due(all_watched=all_watched).items():
            self._due.setdefault(note.session, {})[path] = note

    def extend(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def take_all(self) -> bool:
        """False if the time ran out. Some progress is made even then."""
        while self._due:
            if not self.take(next(iter(self._due))) or (self._due and time.monotonic() > self._deadline):
                return False
        return True

    def take(self, session: str | None) -> bool:
        """False if the time ran out."""
        notes = self._due.pop(session, None) if session else None
        if not notes:
            return True
        *_, last = notes.values()
        if self._projects.excludes(last.directory):
            self._spool.retire(notes, None)
            return True
        try:
            if not self._split_if_cleared(notes) or not self._import(notes, last):
                self._due[last.session] = notes  # at the back, so that short transcripts get their turn
                return False
        except StoreError:
            raise
        except Exception as error:  # One transcript must not hold up the rest. Unstamped, it stays due.
            self._faults.log(f"import of session {last.session!r:.60}", error)
            last.stamp = None
        self._record_served(notes)
        last.continues = next((note.continues for note in notes.values() if note.continues), None)
        self._spool.retire(notes, last)
        return True

    def _record_served(self, notes: Notes) -> None:
        """After the import, by which the session has its family."""
        for note in notes.values():
            if told := note.served:
                basis, shown = "the file to be edited", tuple(told["shown"])
                served = RestoreServed(
                    occasion=note.event, basis=basis, as_of=told["as_of"], shown=shown, tokens=told["tokens"]
                )
                keys = {"project": told["project"], "session_id": note.session, "request_id": told["key"]}
                self._recorder.handle([RecordServed.of(served=served, **keys)])
                note.served = None

    def _split_if_cleared(self, notes: Notes) -> bool:
        start = next((note for note in notes.values() if note.follows_clear), None)
        if start is None:
            return True
        if not self.take(start.continues):  # its last turns belong before the split
            return False
        log = self._recorder.log
        session = Session.of(
            id=start.session,
            continues=start.continues,
            host=start.host,
            project=self._projects.of(start.directory, State(log.salt, log.head, log.find)),
            directory=start.directory,
            branch=branch_of(start.directory),
        )
        # The transcript's own record of the /clear leads to this very event.
        self._recorder.handle([Split.of(session=session, reason="reset", request_id="clear")])
        return True

    def _import(self, notes: Notes, last: Note) -> bool:
        if not last.transcript and (found := profile_of(last.host).find_transcript(last.session)):
            last.transcript = str(found)
        last.stamp = last.current_stamp()
        paths = [note.transcript for note in notes.values() if note.transcript and (note.current_stamp() or [0])[0]]
        for path in dict.fromkeys(paths):
            tally = self._recorder.import_transcript(path, self._deadline - time.monotonic())
            if tally.new:
                self._faults.writes_work()
            if tally.errors:
                raise ContinuityError(tally.errors[0])
            if tally.warnings and not tally.formats:  # the host's format has drifted beyond recognition
                self._faults.log("import", ContinuityError(tally.warnings[0]))
            if not tally.finished:
                return False
        return True
