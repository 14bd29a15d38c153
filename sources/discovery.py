"""Which files an import looks at, under a named folder or where hosts keep them, and how far the log is behind."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from continuity.sources.cursors import Cursors, Stamp
from continuity.sources.hosts.profile import Location, profiles
from continuity.sources.projects import Projects
from continuity.sources.reader import Preview
from continuity.sources.registry import recognise

_NEVER_HISTORY = frozenset((".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", "site-packages"))


class SourceLag(NamedTuple):
    host: str
    root: Path
    files: int
    files_behind: int
    bytes_behind: int
    behind_since: int | None  # when the file that has waited longest was last written
    unread_records: int  # broken, or of a type that no reader knows


def host_locations() -> list[Location]:
    return [location for profile in profiles() for location in profile.locations() if location.root.is_dir()]


def with_subagents(transcript: Path) -> list[Path]:
    """A session's transcript, then those of its subagents."""
    return [transcript, *sorted(path for profile in profiles() for path in profile.subagent_transcripts(transcript))]


def files_under(folder: Path, home: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Links are followed, each folder once. The store's own home is left out: its files are projections."""
    seen = {os.path.realpath(home)} - {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - _NEVER_HISTORY)
        for name in sorted(names):
            # macOS leaves a "._" twin beside each file that it copies to another file system.
            if not name.startswith("._") and (path := Path(parent, name)).is_file():
                yield path


def lag_of(location: Location, cursors: Cursors, projects: Projects) -> SourceLag:
    """Files of excluded projects, and files that hold no history, are not behind."""
    files = location.files()
    unread = 0
    behind: list[tuple[int, int]] = []
    for path in files:
        with suppress(OSError):
            stamp, cursor = Stamp.of(path), cursors.get(path)
            unread += cursor.skipped if cursor else 0
            if cursor and cursor.finished and cursor.stamp.has_same_content(stamp):
                continue
            recognised = recognise(Preview(path, location.root))
            if recognised and not projects.excludes(recognised[1].directory):
                read = 0
                if cursor and cursor.resumption:
                    read = cursor.stamp.size if cursor.finished else cursor.resumption.offset
                behind.append((stamp.size - read, stamp.modified // 1_000_000))
    since = min((modified for _, modified in behind), default=None)
    return SourceLag(
        location.host, location.root, len(files), len(behind), sum(size for size, _ in behind), since, unread
    )
