"""Keeps a stored handoff's sections the same when its text is masked."""

from continuity.analysis.forgetting.masking import FORGOTTEN
from continuity.analysis.handoffs.sections import moved_bounds, stored_bounds
from continuity.analysis.secrets import REDACTED
from continuity.events.types import HandoffBody, Outline


def outline_after(stored: HandoffBody, masked: str) -> Outline:
    """The stored handoff's outline, for its Markdown as an erasure or the scrubber has left it."""
    bounds = stored_bounds(stored.markdown, stored.bounds)
    return Outline(len(masked), moved_bounds(bounds, stored.markdown, masked, (FORGOTTEN, REDACTED)))
