"""What the hooks have noted and the log has yet to take in. A note names a transcript, and holds none of its text.

`waiting/` has a file for each call of a hook. Once taken in, a session's last note moves to `heard/`, where its
transcript is watched: a session that crashes calls no hook for its last turns. `deferred/` has the note of
each start whose restore waits for the session's next prompt. `told/` has an empty file for each file that a session was
told of before an edit.
"""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH103, PTH107, PTH113, PTH116, PTH118, PTH119, PTH123, PTH208
import json
import os
import re
import stat
import time
import zlib
from contextlib import suppress

from continuity.events.atomic_file import atomic_file, unfinished_name

_OVERDUE_SECONDS = 600
_WATCHED_SECONDS = 7 * 24 * 3600
_OWN_NAME = r"(?:\d+-\d+|[0-9a-f]{24})\.json(?:\.\d+\.partial)?"  # 0.2.0 and earlier name unfinished notes so
DEFERRED = "deferred"  # the cause of a compaction's start, once it has waited in `deferred/`
_OWN_START = b'{"host": "'
_TOLD_SECONDS = 90 * 24 * 3600  # a host keeps no session to resume for so long

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Served(TypedDict):
        """What a hook that cannot write to the log has told the agent."""

        key: str
        project: str
        as_of: int
        shown: list[str]  # the ids of the events that it quoted
        tokens: int
else:
    Served = dict


class Note:
    def __init__(
        self,
        host: str,
        event: str,
        session: str,
        directory: str,
        transcript: str | None = None,
        cause: str | None = None,  # why the session started or ended
        continues: str | None = None,  # the session that /clear ended
        stamp: list[int] | None = None,  # the transcript's, when it was last taken in
        at: float | None = None,
        served: Served | None = None,
    ) -> None:
        self.host, self.event, self.session, self.directory = host, event, session, directory
        self.transcript, self.cause, self.continues, self.stamp = transcript, cause, continues, stamp
        self.at = time.time() if at is None else float(at)
        self.served = served

    @property
    def follows_clear(self) -> bool:
        return self.event == "SessionStart" and self.cause == "clear"

    def current_stamp(self) -> list[int] | None:
        try:
            status = os.stat(self.transcript or "")
        except (OSError, ValueError):
            return None
        return [status.st_size, status.st_mtime_ns] if stat.S_ISREG(status.st_mode) else None


Notes = dict[str, Note]  # by the path of its file, oldest first


class Spool:
    def __init__(self, home: str | os.PathLike[str]) -> None:
        self._home = os.fspath(home)
        self.folder = os.path.join(self._home, "spool")
        self._waiting = os.path.join(self.folder, "waiting")
        self._heard = os.path.join(self.folder, "heard")
        self._deferred = os.path.join(self.folder, "deferred")
        self._told = os.path.join(self.folder, "told")

    def create(self) -> None:
        for folder in (self._home, self.folder, self._waiting, self._heard):
            os.makedirs(folder, mode=0o700, exist_ok=True)

    def add(self, note: Note) -> None:
        """Return once the note is on disk."""
        self.create()
        _write(os.path.join(self._waiting, f"{time.time_ns()}-{os.getpid()}.json"), note, durable=True)

    def waiting(self) -> Notes:
        return _read_all(self._waiting)

    def defer(self, start: Note) -> None:
        os.makedirs(self._deferred, mode=0o700, exist_ok=True)
        _write(self._deferred_path(start.session), start, durable=False)

    def take_deferred(self, session: str) -> Note | None:
        """The session's start that was deferred, as if it came now. Of several hooks that ask, one gets it."""
        path = self._deferred_path(session)
        if (start := _read(path)) is None or start.session != session:
            return None
        try:
            os.remove(path)
        except FileNotFoundError:
            return None
        cause = DEFERRED if start.cause == "compact" else start.cause
        return Note(start.host, start.event, session, start.directory, start.transcript, cause)

    def _deferred_path(self, session: str) -> str:
        """Every prompt's hook looks there, and hashlib is slow to import."""
        return os.path.join(self._deferred, f"{zlib.crc32(ascii(session).encode()):024x}.json")

    def was_told(self, session: str, file: str) -> bool:
        return os.path.isfile(self._told_path(session, file))

    def claim_telling(self, session: str, file: str) -> str | None:
        """A key for telling the session of the file. Of all the hooks that ever ask, one gets it."""
        self.create()
        os.makedirs(self._told, mode=0o700, exist_ok=True)
        try:
            os.close(os.open(path := self._told_path(session, file), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            return None
        return os.path.basename(path)

    def _told_path(self, session: str, file: str) -> str:
        from hashlib import sha256

        return os.path.join(self._told, f"{sha256(ascii((session, file)).encode()).hexdigest()[:24]}.json")

    def is_overdue(self) -> bool:
        """Whether a note has waited far longer than a worker takes to come to it."""
        return any(time.time() - note.at > _OVERDUE_SECONDS for note in self.waiting().values())

    def heard(self) -> Notes:
        return _read_all(self._heard)

    def notes(self) -> list[Note]:
        """Those that wait and those that were heard, oldest first."""
        # In this order, a note that a worker moves meanwhile is seen at least once.
        return sorted((*self.waiting().values(), *self.heard().values()), key=lambda note: note.at)

    def due(self, *, all_watched: bool = False) -> Notes:
        """The waiting notes, after those whose transcript has changed with no word from a hook."""
        changed = {
            path: note
            for path, note in self.heard().items()
            if (stamp := note.current_stamp()) and (all_watched or stamp != note.stamp)
        }
        return changed | self.waiting()

    def retire(self, notes: Notes, last: Note | None) -> None:
        """Drop one session's notes, and watch its transcript if `last` is given."""
        kept = None
        if last:
            from hashlib import sha256

            name = sha256(ascii((last.host, last.session)).encode()).hexdigest()[:24]
            kept = os.path.join(self._heard, f"{name}.json")
            if earlier := _read(kept):
                last.continues = last.continues or earlier.continues
            _write(kept, last, durable=False)
        for path in notes.keys() - {kept}:
            _remove(path)

    def prune(self) -> None:
        """Stop watching what has long been quiet, and drop what a killed hook left half written."""
        long_ago = time.time() - _WATCHED_SECONDS
        for path in {*_paths(self._heard), *_paths(self._waiting), *_paths(self._deferred)} - self.due().keys():
            with suppress(FileNotFoundError):
                if os.stat(path).st_mtime < long_ago and _is_own(path):
                    os.remove(path)
        for path in _paths(self._told):
            with suppress(FileNotFoundError):
                if os.stat(path).st_mtime < time.time() - _TOLD_SECONDS and _is_own(path):
                    os.remove(path)


def _write(path: str, note: Note, *, durable: bool) -> None:
    with atomic_file(path, durable=durable) as file:
        # An earlier version cannot read a note with a field that it does not know.
        fields = {name: value for name, value in vars(note).items() if value or name != "served"}
        file.write(json.dumps(fields).encode())


def _read_all(folder: str) -> Notes:
    found = [(path, note) for path in _paths(folder) if path.endswith(".json") and (note := _read(path))]
    return dict(sorted(found, key=lambda pair: pair[1].at))


def _read(path: str) -> Note | None:
    try:
        with open(path, "rb") as file:
            return Note(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None


def _is_own(path: str) -> bool:
    """A note that was cut short is known by what there is of its start."""
    name = os.path.basename(path)
    if not re.fullmatch(_OWN_NAME, unfinished_name(name) or name) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return _OWN_START.startswith(file.read(len(_OWN_START)))


def _paths(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
