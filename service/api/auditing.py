"""Looking at what was recorded, now or as of an earlier moment."""

from continuity.api.store import Methods
from continuity.queries.scope import AsOf
from continuity.queries.segments import Segment, list_segments


class Auditing(Methods):
    def segments(self, family: str | None = None, as_of: AsOf = None, *, project: str | None = None) -> list[Segment]:
        """The identity table: each segment with its family, its runtime sessions and why it opened."""
        return self._store.ask(list_segments, as_of, project, family)
