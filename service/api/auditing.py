"""Looking at what was recorded, now or as of an earlier moment."""

from dataclasses import replace

from continuity.analysis.text.cleaning import clean
from continuity.api.arguments import count_of
from continuity.api.store import Methods
from continuity.events.errors import ContinuityError
from continuity.events.times import Timestamp, to_milliseconds
from continuity.events.types import PAYLOADS
from continuity.queries.audit import log as audit
from continuity.queries.audit.log import Diff, LogEntry, Status
from continuity.queries.audit.show import Shown, show
from continuity.queries.scope import AsOf, Scope
from continuity.queries.segments import Segment, list_segments


class Auditing(Methods):
    def segments(self, family: str | None = None, as_of: AsOf = None, *, project: str | None = None) -> list[Segment]:
        """The identity table: each segment with its family, its runtime sessions and why it opened."""
        return self._store.ask(list_segments, as_of, project, family)

    def log(
        self,
        *,
        project: str | None = None,
        family: str | None = None,
        segment: str | None = None,
        session_id: str | None = None,
        type: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        after: int | None = None,
        limit: int | None = None,
        as_of: AsOf = None,
    ) -> list[LogEntry]:
        """Events in log order. A limit keeps the last ones, or with `after` the first past that position."""
        if type is not None and type not in PAYLOADS:
            raise ContinuityError(f"there is no event type {type!r:.40}; choose from {', '.join(sorted(PAYLOADS))}")
        log, zone = self._store.log, self._store.zone
        visible = self._store.ask(lambda scope: scope.selection, as_of, project, family)
        selection = replace(
            visible,
            types=None if type is None else [type],
            segment=None if segment is None else clean(str(segment)),
            session=None if session_id is None else clean(str(session_id)),
            since=None if since is None else to_milliseconds(since, zone),
            until=visible.until if until is None else min(to_milliseconds(until, zone), visible.until or 0),
            after=count_of("after", after, least=0),
        )
        if (most := count_of("limit", limit)) is None:
            return [audit.entry(log, record) for record in log.scan(selection)]
        records = log.read(selection, most, newest_first=after is None)
        return [audit.entry(log, record) for record in sorted(records, key=lambda record: record.envelope.position)]

    def status(self, *, project: str | None = None, family: str | None = None, as_of: AsOf = None) -> Status:
        """How much is stored, by project and by type of event, and how many turns await analysis."""
        return self._store.ask(lambda scope: audit.status(scope, self._store.log), as_of, project, family)

    def diff(self, a: AsOf, b: AsOf = None, *, project: str | None = None, family: str | None = None) -> Diff:
        """What moment `b`, by default the present, holds that the earlier moment `a` does not."""

        def between(present: Scope) -> Diff:
            before, after = (Scope.at(present.view, each, present.zone).named(project, family) for each in (a, b))
            limits = [(scope.view.position, scope.view.time) for scope in (before, after)]
            if limits[0] != limits[1] and all(first >= second for first, second in zip(*limits, strict=True)):
                raise ContinuityError("the first moment is later than the second; swap them")
            return audit.diff(before, after, self._store.log)

        return self._store.ask(between)

    def show(
        self,
        mark: str,
        *,
        around: int = 2,
        budget: int | None = None,
        project: str | None = None,
        family: str | None = None,
        as_of: AsOf = None,
    ) -> Shown:
        """Open a mark: a turn with so many neighbours on each side, a handoff, a derived handoff or any event."""
        sizes = count_of("around", around, least=0) or 0, count_of("budget", budget)
        return self._store.ask(lambda scope: show(scope, self._store.log, mark, *sizes), as_of, project, family)
