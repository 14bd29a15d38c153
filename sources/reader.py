"""What a reader of one outside format is given, and what it gives back."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from continuity.analysis.text.cleaning import clean
from continuity.commands.command import Command
from continuity.commands.identity import Session
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.projects.project import Project
from continuity.commands.state import FamilyHead, SessionHead, State
from continuity.events.envelope import Envelope, event_id
from continuity.events.errors import ContinuityError
from continuity.events.log import Log
from continuity.events.times import to_milliseconds
from continuity.sources.parsing.json_lines import Record, open_source, records_of
from continuity.sources.projects import Projects

Erase = Callable[[Mapping[str, Any]], object]  # by event id, the content that may remain

_HEAD_BYTES = 16_384
_PREVIEW_RECORDS = 20
_PREVIEW_BYTES = 1 << 20
_PREVIEW_MEMBERS = 100


@dataclass
class Preview:
    """The start of a file, by which its format is recognised."""

    path: Path
    root: Path  # what was asked for: this file, or a folder above it

    @cached_property
    def head(self) -> bytes:
        with open_source(self.path) as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def records(self) -> list[Record]:
        """The first few lines that are JSON objects."""
        records: list[Record] = []
        if b"{" in self.head:
            for record, end in records_of(self.path):
                records.append(_abridged(record) if end > _PREVIEW_BYTES else record)
                if len(records) == _PREVIEW_RECORDS or end > _PREVIEW_BYTES:
                    break
        return records


def _abridged(value: Any, depth: int = 6) -> Any:
    """A preview lives while its file is read, and would hold a huge line a second time."""
    if isinstance(value, dict):
        fields = islice(value.items(), _PREVIEW_MEMBERS if depth else 0)
        return {name: _abridged(each, depth - 1) for name, each in fields}
    if isinstance(value, list):
        return [_abridged(each, depth - 1) for each in value[: _PREVIEW_MEMBERS if depth else 0]]
    return value[:_HEAD_BYTES] if isinstance(value, str) else value


class Glance(NamedTuple):
    """What a reader that recognises a file can tell without reading it through."""

    started_at: int | None = None  # files are imported in this order, so that what is continued comes first
    directory: str | None = None  # where the work was done, which decides whether it is excluded


@dataclass(frozen=True)
class Source:
    """One file to read, with the little that a reader may ask about the log."""

    preview: Preview
    glance: Glance
    lifecycle: Lifecycle
    projects: Projects
    log: Log
    erase: Erase
    resume: Any = None  # from the last checkpoint, if the file has only grown since

    @property
    def state(self) -> State:
        """Made anew each time, since the log moves on while a file is read."""
        return State(self.log.salt, self.log.head, self.log.find)

    @property
    def path(self) -> Path:
        return self.preview.path

    @property
    def project(self) -> Project | None:
        """The one named by hand, else that of the glance's directory."""
        return self.projects.at(self.glance.directory, self.state)

    def knows(self, source_key: str) -> bool:
        return self.find(source_key) is not None

    def find(self, source_key: str) -> Envelope | None:
        return self.log.find(event_id(clean(source_key)))

    def last_activity(self, session: Session) -> int | None:
        """In the family that the session has or would join, or None if the log has no such family."""
        head = self.state.get(SessionHead, session.id)
        key = session.key or (head.family if head else None)
        family = self.state.get(FamilyHead, key and self.state.family_key(key))
        return (family.last_at or family.since) if family and family.segment else None

    def knows_session(self, session_id: str) -> bool:
        return self.state.get(SessionHead, clean(session_id)) is not None


class Found(NamedTuple):
    command: Command
    place: str = ""  # such as "line 12", for the fault if the command is refused


class Skipped(NamedTuple):
    """A record that could not be read. Bookkeeping that a reader understands and passes over is not one."""

    place: str
    reason: str
    is_unknown: bool = False  # it has a type or a field that no reader knows, as many more records are likely to


class Resumption(NamedTuple):
    offset: int
    found: int  # the counts before that offset
    skipped: int
    state: Any  # JSON that holds no text of a turn


class ResumePoint(NamedTuple):
    """All that came before can be committed, and the import may stop here."""

    bytes_read: int
    resumption: Resumption | None = None


class Counted(NamedTuple):
    """What a reader settled without a command."""

    new: int = 0
    known: int = 0
    projects: Collection[str] = ()
    note: str | None = None


Item = Found | Skipped | ResumePoint | Counted


class Reader(NamedTuple):
    name: str
    recognise: Callable[[Preview], Glance | None]
    read: Callable[[Source], Iterator[Item]]
    version: int = 1  # raise it when the same file gives other turns, and what earlier versions stored is mended


def time_of(value: object, zone: tzinfo | None = None) -> int | None:
    """None for a time that cannot be read, which is no reason to lose a turn. With no offset, it is in `zone`."""
    try:
        return None if value is None else to_milliseconds(value, zone)
    except ContinuityError:
        return None


def text_of(value: object) -> str | None:
    return value if isinstance(value, str) and value.strip() else None


def fields_of(value: object) -> Record:
    return value if isinstance(value, dict) else {}
