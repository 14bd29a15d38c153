"""Cuts a handoff at its sections' bounds, and moves the bounds when parts of its text are masked."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from continuity.analysis.handoffs.first_splitter import Bounds, Span, split
from continuity.analysis.handoffs.headings import section_name

_LONGEST_MARKERS = 32  # characters of markers that several spans may share


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    text: str


class _Run(NamedTuple):
    """Characters that a masked text has kept."""

    start: int
    end: int
    shift: int


def sections_at(markdown: str, bounds: Bounds) -> tuple[Section, ...]:
    cut = ([markdown[start:end] for start, end in spans] for spans in bounds)
    return tuple(
        Section(section_name(heading) or heading or "CONTEXT", heading, "".join(text)) for heading, *text in cut
    )


def stored_bounds(markdown: str, recorded: Bounds | None) -> Bounds:
    """The bounds that were recorded with a stored handoff, or else those that the first splitter finds."""
    return recorded if recorded is not None and _fit(recorded, len(markdown)) else split(markdown).bounds


def moved_bounds(bounds: Bounds, before: str, after: str, markers: tuple[str, ...]) -> Bounds:
    """The same sections in `after`, which is `before` with markers in place of some passages.

    No section is lost. One that begins or ends within a masked passage takes in the marker.
    """
    if before == after:
        return bounds
    runs = _kept_runs(before, after, markers)
    starts, ends = [run.start for run in runs], [run.end for run in runs]

    def moved(span: Span) -> Span:
        start, end = span
        if start == end:
            return 0, 0
        first, last = runs[bisect_right(starts, start) - 1], runs[bisect_left(ends, end)]
        return min(start, first.end) + first.shift, max(end, last.start) + last.shift

    return tuple(tuple(map(moved, spans)) for spans in bounds)


def _kept_runs(before: str, after: str, markers: tuple[str, ...]) -> list[_Run]:
    """In order, between an empty run at each end of the text."""
    runs, shown = [_Run(0, 0, 0)], 0
    for index, piece in enumerate(re.split(f"({'|'.join(map(re.escape, markers))})", after)):
        if piece and index % 2 == 0:
            find = before.rfind if shown and shown + len(piece) == len(after) else before.find
            if (start := find(piece, runs[-1].end)) >= 0:
                runs.append(_Run(start, start + len(piece), shown - start))
        shown += len(piece)
    return [*runs, _Run(len(before), len(before), len(after) - len(before))]


def _fit(bounds: Bounds, length: int) -> bool:
    """Bounds may come from another log's export, and must not multiply the text. A heading may be cut twice."""
    spans = [span for section in bounds for span in section]
    return (
        all(bounds)
        and all(0 <= start <= end <= length for start, end in spans)
        and sum(end - start for start, end in spans) <= 2 * length + _LONGEST_MARKERS * len(spans)
    )
