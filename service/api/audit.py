"""Lists the log's events, and compares two moments."""

from dataclasses import replace

from continuity.analysis.text.cleaning import clean
from continuity.api.request import count_of
from continuity.api.store import Store, Within
from continuity.events.errors import ContinuityError
from continuity.events.times import Timestamp, to_milliseconds
from continuity.events.types import PAYLOADS
from continuity.queries.audit import log as audit
from continuity.queries.audit.log import Diff, LogEntry
from continuity.queries.scope import AsOf, Scope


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
) -> list[LogEntry]:
    if type is not None and type not in PAYLOADS:
        raise ContinuityError(f"there is no event type {type!r:.40}; choose from {', '.join(sorted(PAYLOADS))}")
    log, zone = store.log, store.zone
    visible = store.ask(lambda scope: scope.selection, *within)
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


def diff(store: Store, a: AsOf, b: AsOf, project: str | None, family: str | None) -> Diff:
    def between(present: Scope) -> Diff:
        before, after = (Scope.at(present.view, each, present.zone).named(project, family) for each in (a, b))
        limits = [(scope.view.position, scope.view.time) for scope in (before, after)]
        if limits[0] != limits[1] and all(first >= second for first, second in zip(*limits, strict=True)):
            raise ContinuityError("the first moment is later than the second; swap them")
        return audit.diff(before, after, store.log)

    return store.ask(between)
