"""What an import says when it is done."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from continuity.analysis.text.cleaning import clean
from continuity.events.types import Model
from continuity.sources.reader import Skipped

_FAULTS_SHOWN_PER_FILE = 10


class ImportReport(Model):
    projects: tuple[str, ...]
    formats: dict[str, int]  # how many files of each
    new: int
    known: int
    skipped: int  # records that could not be read
    ignored_files: int  # empty, excluded, or found in a folder and of no known format
    warnings: tuple[str, ...]
    errors: tuple[str, ...]  # paths that could not be imported at all
    added: int = 0  # of the new: turns that an earlier version's reader missed, and that now stand in their place
    corrected: int = 0  # turns and sessions that it misread


@dataclass
class Tally:
    projects: set[str] = field(default_factory=set)
    formats: Counter[str] = field(default_factory=Counter)
    new: int = 0
    known: int = 0
    added: int = 0
    corrected: int = 0
    skipped: int = 0
    ignored_files: int = 0
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    finished: bool = True

    def report(self) -> ImportReport:
        return ImportReport(
            projects=tuple(sorted(self.projects)),
            formats=dict(self.formats),
            new=self.new,
            known=self.known,
            added=self.added,
            corrected=self.corrected,
            skipped=self.skipped,
            ignored_files=self.ignored_files,
            warnings=tuple(map(clean, self.warnings)),
            errors=tuple(map(clean, self.errors)),
        )


class FileFaults:
    """One line for each fault, until a file has so many that the rest are only counted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: list[str] = []
        self._unknown_types: dict[str, tuple[str, int]] = {}
        self._unshown = 0

    def add(self, fault: Skipped) -> None:
        if fault.is_unknown:
            place, count = self._unknown_types.get(fault.reason, (fault.place, 0))
            self._unknown_types[fault.reason] = place, count + 1
        elif len(self._lines) < _FAULTS_SHOWN_PER_FILE:
            self._lines.append(self._line(fault.place, fault.reason))
        else:
            self._unshown += 1

    def lines(self) -> list[str]:
        unknown = [
            self._line(place, reason + (f" ({count} times)" if count > 1 else ""))
            for reason, (place, count) in self._unknown_types.items()
        ]
        unshown = self._unshown + len(unknown[_FAULTS_SHOWN_PER_FILE:])
        rest = [self._line("", f"and {unshown} more faults")] if unshown else []
        return self._lines + unknown[:_FAULTS_SHOWN_PER_FILE] + rest

    def _line(self, place: str, reason: str) -> str:
        return f"{self._path}{', ' if place else ''}{place}: {reason}"
