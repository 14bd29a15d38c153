"""The one way from files into the log: recognise each, read it in batches, and remember how far it got."""

import os
import re
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from continuity.commands.command import Command
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.projects.checkouts import listed_keys
from continuity.commands.state import State
from continuity.commands.turns.correct import CorrectSession, CorrectTurn
from continuity.commands.turns.record import RecordTurn
from continuity.commands.writer import Outcome
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.log import Log
from continuity.sources.cursors import Cursor, Cursors, Stamp
from continuity.sources.discovery import files_under, host_locations
from continuity.sources.mending.earlier_turns import EarlierTurns
from continuity.sources.mending.forgotten import Forgotten
from continuity.sources.mending.mender import Mender
from continuity.sources.mending.withdrawals import threads_named_in
from continuity.sources.projects import Projects
from continuity.sources.reader import (
    Counted,
    Erase,
    Found,
    Glance,
    Item,
    Preview,
    Reader,
    ResumePoint,
    Resumption,
    Skipped,
    Source,
)
from continuity.sources.registry import READERS, VERSIONS, recognise
from continuity.sources.report import FileFaults, Tally

Handle = Callable[[Sequence[Command]], list[Outcome]]
Progress = Callable[[int, int], None]  # bytes done, and of how many

_BATCH = 1000
_UNDER_WAY = {"": 0}  # stands for the readers' versions while all known files are being mended


class Destination(NamedTuple):
    home: Path
    log: Log
    lifecycle: Lifecycle
    handle: Handle
    erase: Erase
    is_projected: Callable[[Path], bool]


class _Job(NamedTuple):
    path: Path
    root: Path
    reader: Reader
    glance: Glance
    stamp: Stamp
    cursor: Cursor | None


class Importer:
    """One import. With a `deadline`, by `time.monotonic`, it stops at the first checkpoint after it.

    Mending a file cannot be stopped halfway, so an import with a deadline leaves that to `mend_known_files`.
    """

    def __init__(
        self,
        destination: Destination,
        cursors: Cursors,
        projects: Projects,
        progress: Progress | None = None,
        deadline: float | None = None,
    ) -> None:
        self.tally = Tally()
        self._to = destination
        self._cursors = cursors
        self._projects = projects
        self._options = projects.named.key if projects.named else ""
        self._progress = progress or (lambda done, total: None)
        self._deadline = deadline
        self._done = self._total = 0
        self._jobs: list[_Job] = []
        self._earlier = EarlierTurns(destination.log)
        self._forgotten = Forgotten(destination.log, self._turns_of_sessions)

    def run(self, paths: Iterable[Path], *, discovered: bool = False) -> Tally:
        if not discovered:  # a named file may hold several projects, and is read again when the exclusions change
            self._options = "\n".join((self._options, *self._projects.exclusions))
        files = {path.absolute(): (path, root) for given in paths for path, root in self._files(given, discovered)}
        return self._run([job for path, root in files.values() if (job := self._plan(path, root))])

    def mend_known_files(self) -> Tally:
        """Once for each set of readers, read again the files that an earlier one read. It takes in no other file."""
        if self._cursors.are_mended_for(VERSIONS):
            return self.tally
        self._cursors.note_mended_for(_UNDER_WAY)
        if self._earlier.has_any(max(VERSIONS.values())):
            done = {job.path.absolute() for job in self._jobs}
            report, self.tally = self.tally, Tally()  # a file that is only looked at is not counted
            jobs = [job for path in self._known_paths() if path not in done and (job := self._plan(path, path.parent))]
            self.tally = report
            self._run([job for job in jobs if job.reader.version > 1 and self._was_read_before(job)])
        if self._cursors.are_mended_for(_UNDER_WAY):  # else a hook has left another file meanwhile
            self._cursors.note_mended_for(VERSIONS)
        return self.tally

    def _run(self, jobs: list[_Job]) -> Tally:
        self._jobs, self._done = jobs, 0
        self._total = sum(job.stamp.size for job in jobs)
        for number, job in enumerate(sorted(jobs, key=_oldest_first)):
            if number and self._is_late():
                self.tally.finished = False
                break
            self._import(job)
            self._done += job.stamp.size
            self._progress(self._done, self._total)
        if self._forgotten.markers:
            self._to.erase(dict.fromkeys(self._forgotten.markers))
            self._forgotten.markers.clear()
        state = State(self._to.log.salt, self._to.log.head)
        self.tally.projects = listed_keys(state, self.tally.projects)
        return self.tally

    def _known_paths(self) -> list[Path]:
        """The cursors may be lost, so the hosts' own folders count too."""
        kept_by_hosts = (path.absolute() for location in host_locations() for path in location.files())
        paths = (*(job.path.absolute() for job in self._jobs), *self._cursors.paths(), *kept_by_hosts)
        return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # noqa: PTH113 - pathlib's may raise

    def _was_read_before(self, job: _Job) -> bool:
        source = self._source(job.path, job.root, job.glance)
        if first := next(_turns_in(job.reader, source), None):
            return job.cursor is not None or self._earlier.began(first.session.id, job.reader.version)
        return bool(threads_named_in(source))

    def _turns_of_sessions(self, sessions: Container[str | None]) -> Iterator[RecordTurn]:
        """Those sessions' turns, as today's readers find them in every file that is known."""
        in_hand = {job.path.absolute() for job in self._jobs}  # one of these may hold several sessions
        for path in self._known_paths():
            with suppress(OSError):
                if (recognised := recognise(Preview(path, path.parent))) and recognised[0].version > 1:
                    turns = _turns_in(recognised[0], self._source(path, path.parent, recognised[1]))
                    first = next(turns, None)
                    if first and (first.session.id in sessions or path in in_hand):
                        yield from chain([first], turns)

    def _source(self, path: Path, root: Path, glance: Glance, resume: Resumption | None = None) -> Source:
        to = self._to
        return Source(Preview(path, root), glance, to.lifecycle, self._projects, to.log, to.erase, resume)

    def _files(self, given: Path, discovered: bool) -> Iterator[tuple[Path, Path]]:
        try:
            if given.is_dir():
                found = files_under(given, self._to.home, lambda error: self._failed(error.filename, error))
                yield from ((path, given) for path in found if not self._to.is_projected(path))
            elif given.is_file():
                yield given, given.parent if discovered else given
            else:
                problem = "is not a file or a folder" if given.exists() else "does not exist"
                self.tally.errors.append(f"{given} {problem}; check the path")
        except OSError as error:
            self._failed(given, error)

    def _plan(self, path: Path, root: Path) -> _Job | None:
        """What is to be read of a file, if anything."""
        try:
            stamp, cursor = Stamp.of(path), self._cursors.get(path, self._options)
            if cursor and _is_outdated(cursor) and self._deadline is None:
                cursor = cursor._replace(resumption=None)
            elif cursor and cursor.finished and cursor.stamp == stamp:
                self._count_unchanged(path, cursor)
                return None
            preview = Preview(path, root)
            recognised = recognise(preview)
            if recognised and not self._projects.excludes(recognised[1].directory):
                return _Job(path, root, *recognised, stamp, cursor)
            self._ignore(preview, recognised is not None)
        except OSError as error:
            self._failed(path, error)
        return None

    def _ignore(self, preview: Preview, excluded: bool) -> None:
        self.tally.ignored_files += 1
        path, named = preview.path, preview.path == preview.root
        if excluded and named:
            self.tally.warnings.append(f"{path}: left out, since its project is in the setting excluded_projects")
        elif not excluded and preview.head.strip() and (named or path.suffix == ".jsonl"):
            is_being_written = preview.head.startswith(b"{") and not preview.records and b"\n" not in preview.head
            faults = self.tally.errors if named and not is_being_written else self.tally.warnings
            faults.append(f"{path}: {_why_unrecognised(preview)}")

    def _count_unchanged(self, path: Path, cursor: Cursor) -> None:
        self.tally.formats[cursor.reader] += 1
        self.tally.projects.update(cursor.projects)
        self.tally.known += cursor.found
        self.tally.skipped += cursor.skipped

    def _import(self, job: _Job) -> None:
        source = self._source(job.path, job.root, job.glance, job.cursor.resumption if job.cursor else None)
        mender = Mender(source, job.reader.version, self._earlier, self._forgotten, waits=self._deadline is not None)
        if job.cursor and _is_outdated(job.cursor):
            mender.is_due = True
            mender.was_read_whole = job.cursor.finished and job.cursor.stamp.has_same_content(job.stamp)
        batch = _Batch(job, self._to.handle, self.tally, mender)
        self.tally.formats[job.reader.name] += 1
        try:
            if self._read(job, mender.mended(job.reader.read(source)), batch):
                self._cursors.put(job.path, batch.cursor(finished=True), self._options)
                if batch.skipped and not batch.found:
                    self.tally.warnings.append(f"{job.path}: nothing in it could be read as {job.reader.name}")
        except StoreError:
            raise
        except (OSError, ContinuityError) as error:
            batch.commit()
            self._failed(job.path, error)
        finally:
            self.tally.warnings += batch.faults.lines()
            if mender.is_due and self._deadline is not None:
                self._cursors.note_mended_for({})

    def _read(self, job: _Job, items: Iterator[Item], batch: "_Batch") -> bool:
        """False if the deadline came first."""
        for item in items:
            batch.take(item)
            if isinstance(item, ResumePoint) and item.bytes_read < job.stamp.size:
                self._cursors.put(job.path, batch.cursor(finished=False), self._options)
                self._progress(self._done + item.bytes_read, self._total)
                # To stop where the next run would start over would be to never finish.
                if self._is_late() and item.resumption and item.resumption.offset > batch.started_at:
                    self.tally.finished = False
                    return False
        batch.commit()
        return True

    def _is_late(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def _failed(self, path: object, error: Exception) -> None:
        self.tally.errors.append(f"{path}: {getattr(error, 'strerror', None) or error}")


class _Batch:
    """The commands of one file on their way into the log, and the count of what became of them."""

    def __init__(self, job: _Job, handle: Handle, tally: Tally, mender: Mender) -> None:
        self.faults = FileFaults(job.path)
        self._job = job
        self._handle = handle
        self._tally = tally
        self._mender = mender
        self._waiting: list[Found] = []
        self._resumption = job.cursor.resumption if job.cursor else None
        self._projects = set(job.cursor.projects if job.cursor else ())
        self.started_at, self.found, self.skipped, _ = self._resumption or (0, 0, 0, None)
        tally.known += self.found
        tally.skipped += self.skipped

    def take(self, item: Item) -> None:
        if isinstance(item, Found):
            self._waiting.append(item)
            if len(self._waiting) >= _BATCH:
                self.commit()
        elif isinstance(item, Skipped):
            self._skip(item)
        elif isinstance(item, Counted):
            self._count(item)
        else:
            self.commit()
            self._resumption = item.resumption

    def commit(self) -> None:
        waiting, self._waiting = self._waiting, []
        for found, outcome in zip(waiting, handle_each(self._handle, [each.command for each in waiting]), strict=True):
            if isinstance(outcome, ContinuityError):
                self._skip(Skipped(found.place, str(outcome)))
                continue
            if isinstance(found.command, CorrectTurn | CorrectSession):
                self._tally.corrected += not outcome.duplicate
                continue
            self._tally.added += not outcome.duplicate and self._mender.has_added(found.command)
            self.found += 1
            self._tally.known += outcome.duplicate
            self._tally.new += not outcome.duplicate
            if outcome.envelope and outcome.envelope.project:
                self._projects.add(outcome.envelope.project)
        self._tally.projects |= self._projects

    def cursor(self, *, finished: bool) -> Cursor:
        job = self._job
        counts = self.found, self.skipped, sorted(self._projects)
        version = job.reader.version - self._mender.is_due
        return Cursor(job.stamp, finished, job.reader.name, *counts, self._resumption, version)

    def _count(self, counted: Counted) -> None:
        self.found += counted.new + counted.known
        self._tally.new += counted.new
        self._tally.known += counted.known
        self._projects.update(counted.projects)
        if counted.note:
            self._tally.warnings.append(f"{self._job.path}: {counted.note}")

    def _skip(self, fault: Skipped) -> None:
        self.skipped += 1
        self._tally.skipped += 1
        self.faults.add(fault)


def _is_outdated(cursor: Cursor) -> bool:
    return cursor.version < VERSIONS.get(cursor.reader, 1)


def _turns_in(reader: Reader, source: Source) -> Iterator[RecordTurn]:
    """For a look ahead. A fault ends it, and is reported when the file is imported."""
    with suppress(OSError, ContinuityError):
        for item in reader.read(source):
            if isinstance(item, Found) and isinstance(item.command, RecordTurn):
                yield item.command


def _why_unrecognised(preview: Preview) -> str:
    if re.match(rb"\s*(?:\[\s*{|{\s*\n)", preview.head.removeprefix(BOM_UTF8)):
        return "this is a JSON document, and a transcript has one object a line; `jq -c` can rewrite it"
    return f"not in a format that can be imported ({', '.join(reader.name for reader in READERS)})"


def handle_each(handle: Handle, commands: Sequence[Command]) -> list[Outcome | ContinuityError]:
    """In one commit if all are accepted. A command that is refused does not take its neighbours with it."""
    try:
        return list(handle(commands)) if commands else []
    except StoreError:
        raise
    except ContinuityError as error:
        if len(commands) == 1:
            return [error]
        half = len(commands) // 2
        return handle_each(handle, commands[:half]) + handle_each(handle, commands[half:])


def _oldest_first(job: _Job) -> tuple[object, ...]:
    """A fork starts when its original does, and is the one that was written later."""
    started_at = job.glance.started_at
    modified = job.stamp.modified if job.path.suffix == ".jsonl" else 0
    return started_at is None, started_at, modified, re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(job.path))
