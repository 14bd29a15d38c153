"""Lists the log's events, and compares two moments."""

from collections.abc import Sequence
from dataclasses import replace

from continuity.analysis.text.cleaning import clean
from continuity.api.request import count_of
from continuity.api.store import Store, Within
from continuity.events.errors import ContinuityError
from continuity.events.log import Selection
from continuity.events.times import Timestamp
from continuity.events.types import PAYLOADS, ContentErased, HandoffAnalyzed, TurnAnalyzed
from continuity.queries.audit import log as audit
from continuity.queries.audit.feed import WholeEvent, whole_event
from continuity.queries.audit.log import Diff, LogEntry
from continuity.queries.scope import AsOf, Scope

_NO_ANALYSES = [name for name in PAYLOADS if name not in (TurnAnalyzed.type, HandoffAnalyzed.type)]


def read_log(
    store: Store,
    within: Within,
    *,
    segment: str | None,
    session_id: str | None,
    type: str | None,
    since: Timestamp | None,
    until: Timestamp | None,
    after: int | None,
    limit: int | None,
    analyses: bool = True,
) -> list[LogEntry]:
    if type is not None:
        _require_type(type)

    def select(scope: Scope) -> Selection:
        first, last = scope.period(since, until)
        return replace(
            scope.selection,
            types=[type] if type is not None else None if analyses else _NO_ANALYSES,
            segment=None if segment is None else clean(str(segment)),
            session=None if session_id is None else scope.names.whole_id(clean(str(session_id))),
            since=first,
            until=scope.view.time if last is None else min(last, scope.view.time),
            after=count_of("after", after, least=0),
            erasures=True,
        )

    log, selection = store.log, store.ask(select, *within)
    if (most := count_of("limit", limit)) is None:
        return [audit.entry(log, record) for record in log.scan(selection)]
    records = log.read(selection, most, newest_first=after is None)
    return [audit.entry(log, record) for record in sorted(records, key=lambda record: record.envelope.position)]


def read_events(
    store: Store, within: Within, after: int, types: Sequence[str] | None, limit: int | None
) -> list[WholeEvent]:
    wanted = None if types is None else [types] if isinstance(types, str) else list(types)
    for name in wanted or ():
        _require_type(name)

    def select(scope: Scope) -> Selection:
        if (start := count_of("after", after, least=0) or 0) > (end := store.log.tip().position):
            raise ContinuityError(f"after: there is no position {start}; the log ends at {end}")
        with_erasures = None if wanted is None else [*wanted, ContentErased.type]
        return replace(scope.selection, types=with_erasures, after=start, erasures=True)

    log, selection = store.log, store.ask(select, *within, exact=True)
    most = count_of("limit", limit)
    return [whole_event(log, record) for record in (log.read(selection, most) if most else log.scan(selection))]


def _require_type(name: object) -> None:
    if not isinstance(name, str) or name not in PAYLOADS:
        raise ContinuityError(f"there is no event type {name!r:.40}; choose from {', '.join(sorted(PAYLOADS))}")


def diff(store: Store, a: AsOf, b: AsOf, project: str | None, family: str | None) -> Diff:
    def between(present: Scope) -> Diff:
        # An id that is in use at the later moment must not pass for another's prefix at the earlier one.
        whole = None if family is None else present.names.whole_id(clean(str(family)))
        before, after = (
            Scope.at(present.view, moment, present.zone, end=end).named(project, whole, exact=True)
            for moment, end in ((a, False), (b, True))
        )
        limits = [(scope.view.position, scope.view.time) for scope in (before, after)]
        if limits[0] != limits[1] and all(first >= second for first, second in zip(*limits, strict=True)):
            raise ContinuityError("the first moment is later than the second; swap them")
        return audit.diff(before, after, store.log)

    return store.ask(between)
