"""The one way from files into the log: recognise each, read it in batches, and remember how far it got."""

import re
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from continuity.commands.command import Command
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.projects.checkouts import listed_keys
from continuity.commands.state import State
from continuity.commands.writer import Outcome
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.log import Log
from continuity.sources.cursors import Cursor, Cursors, Stamp
from continuity.sources.discovery import files_under
from continuity.sources.projects import Projects
from continuity.sources.reader import Counted, Erase, Found, Glance, Item, Preview, Reader, ResumePoint, Skipped, Source
from continuity.sources.registry import READERS, recognise
from continuity.sources.report import FileFaults, Tally

Handle = Callable[[Sequence[Command]], list[Outcome]]
Progress = Callable[[int, int], None]  # bytes done, and of how many

_BATCH = 1000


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
    """One import. With a `deadline`, by `time.monotonic`, it stops at the first checkpoint after it."""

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

    def run(self, paths: Iterable[Path], *, discovered: bool = False) -> Tally:
        if not discovered:  # a named file may hold several projects, and is read again when the exclusions change
            self._options = "\n".join((self._options, *self._projects.exclusions))
        files = {path.absolute(): (path, root) for given in paths for path, root in self._files(given, discovered)}
        jobs = [job for path, root in files.values() if (job := self._plan(path, root))]
        self._total = sum(job.stamp.size for job in jobs)
        for number, job in enumerate(sorted(jobs, key=_oldest_first)):
            if number and self._is_late():
                self.tally.finished = False
                break
            self._import(job)
            self._done += job.stamp.size
            self._progress(self._done, self._total)
        state = State(self._to.log.salt, self._to.log.head)
        self.tally.projects = listed_keys(state, self.tally.projects)
        return self.tally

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
            if cursor and cursor.finished and cursor.stamp == stamp:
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
        log = self._to.log
        resume = job.cursor.resumption if job.cursor else None
        preview = Preview(job.path, job.root)
        source = Source(preview, job.glance, self._to.lifecycle, self._projects, log, self._to.erase, resume)
        batch = _Batch(job, self._to.handle, self.tally)
        self.tally.formats[job.reader.name] += 1
        try:
            if self._read(job, source, batch):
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

    def _read(self, job: _Job, source: Source, batch: "_Batch") -> bool:
        """False if the deadline came first."""
        for item in job.reader.read(source):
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

    def __init__(self, job: _Job, handle: Handle, tally: Tally) -> None:
        self.faults = FileFaults(job.path)
        self._job = job
        self._handle = handle
        self._tally = tally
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
            self.found += 1
            self._tally.known += outcome.duplicate
            self._tally.new += not outcome.duplicate
            if outcome.envelope and outcome.envelope.project:
                self._projects.add(outcome.envelope.project)
        self._tally.projects |= self._projects

    def cursor(self, *, finished: bool) -> Cursor:
        job = self._job
        projects = sorted(self._projects)
        return Cursor(job.stamp, finished, job.reader.name, self.found, self.skipped, projects, self._resumption)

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
