"""How far the log is behind what a host has written."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from continuity.sources.cursors import Cursors, Stamp
from continuity.sources.discovery import Location
from continuity.sources.importer import recognise
from continuity.sources.projects import Projects
from continuity.sources.reader import Preview


class SourceLag(NamedTuple):
    host: str
    root: Path
    files: int
    files_behind: int
    bytes_behind: int
    behind_since: int | None  # when the file that has waited longest was last written
    unread_records: int  # broken, or of a type that no reader knows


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
