"""The log as a person reads it: events with a line each, what lies between two moments, and the store's state."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

from continuity.analysis.handoffs.parser import parse_handoff
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.events.envelope import Record, decode
from continuity.events.log import Log, Selection
from continuity.events.marks import mark_for, mark_of
from continuity.events.times import to_datetime
from continuity.events.types import PAYLOADS, HandoffBody, Model, TurnRecorded
from continuity.projections.tables.turns import CURRENT
from continuity.projections.view import VISIBLE
from continuity.queries.lattice.pending import pending_analyses
from continuity.queries.restore.recent_work import count_handoffs, focus
from continuity.queries.scope import Scope
from continuity.queries.segments import Segment, list_segments, segments_in

_SUMMARY_TOKENS = 25


class LogEntry(Model):
    position: int
    id: str
    type: str
    mark: str
    project: str | None
    family_key: str | None
    segment_key: str | None
    session_id: str | None
    occurred_at: datetime
    recorded_at: datetime
    facts: dict[str, Any]
    summary: str


class ProjectStatus(Model):
    project: str
    name: str
    families: int
    segments: int
    turns: int
    handoffs: int
    last_activity: datetime | None


class Status(Model):
    position: int
    events: dict[str, int]
    turns: int
    pending_analyses: int
    projects: list[ProjectStatus]


class Diff(Model):
    events: dict[str, int]
    turns: int
    segments: list[Segment]  # opened in between, or grown; each as it stood at the later moment
    changes: list[LogEntry]  # every event but turns and their analyses
    entity_before: str | None
    entity_after: str | None


def entry(log: Log, record: Record) -> LogEntry:
    envelope, data, _ = decode(record)
    erased = envelope.body_digest is not None and record.body is None
    return LogEntry(
        position=envelope.position,
        id=envelope.id,
        type=envelope.type,
        mark=mark_of(envelope.type, envelope.position),
        project=envelope.project,
        family_key=envelope.family,
        segment_key=envelope.segment,
        session_id=envelope.session,
        occurred_at=to_datetime(envelope.occurred_at),
        recorded_at=to_datetime(envelope.recorded_at),
        facts=data.model_dump(mode="json", exclude={"body"}, exclude_defaults=True),
        summary="[erased]" if erased else data.describe(_Wording(log)),
    )


def status(scope: Scope, log: Log) -> Status:
    keys = [key for key in scope.names.projects if scope.project in (None, key)]
    projects = [_project_status(scope.within(key, scope.family), key) for key in keys]
    return Status(
        position=scope.view.position,
        events=log.count_by_type(scope.selection),
        turns=sum(project.turns for project in projects),
        pending_analyses=pending_analyses(scope),
        projects=[project for project in projects if not scope.family or project.segments or project.handoffs],
    )


def diff(before: Scope, after: Scope, log: Log) -> Diff:
    """What the later moment holds that the earlier does not."""
    # An event is new if it lies past the earlier moment in position, or else in time.
    by_position = replace(after.selection, after=before.view.position)
    by_time = replace(
        after.selection, through=min(before.view.position, after.view.position), since=before.view.time + 1
    )
    events = Counter(log.count_by_type(by_position)) + Counter(log.count_by_type(by_time))
    notable = [kind for kind in events if not PAYLOADS[kind].routine]
    selections: list[Selection] = [replace(each, types=notable) for each in (by_time, by_position)]
    turns_before = {segment.segment_key: segment.turns for segment in list_segments(before)}
    return Diff(
        events=dict(sorted(events.items())),
        turns=events[TurnRecorded.type],
        segments=[each for each in list_segments(after) if turns_before.get(each.segment_key, -1) < each.turns],
        changes=[entry(log, record) for selection in selections for record in log.scan(selection)],
        entity_before=focus(before).name,
        entity_after=focus(after).name,
    )


def _project_status(scope: Scope, key: str) -> ProjectStatus:
    view, values = scope.view, scope.values
    [(turns, last_turn)] = view.rows(
        f"SELECT count(*), max(time) FROM turns WHERE {scope.where} AND {CURRENT}", **values
    )
    last_handoff = view.value(f"SELECT max(time) FROM handoffs WHERE {scope.where} AND {VISIBLE}", **values)
    families = view.rows(f"SELECT family FROM segments WHERE {segments_in(scope)} AND {VISIBLE}", **values)
    last_at = max(last_turn or 0, last_handoff or 0)
    return ProjectStatus(
        project=key,
        name=scope.names.label(key),
        families=len({scope.names.family(family) for (family,) in families}),
        segments=len(families),
        turns=turns,
        handoffs=count_handoffs(scope),
        last_activity=to_datetime(last_at) if last_at else None,
    )


class _Wording:
    def __init__(self, log: Log) -> None:
        self._log = log

    def short(self, text: str) -> str:
        return clip(one_line(text[: 20 * _SUMMARY_TOKENS]), _SUMMARY_TOKENS)

    def mark(self, reference: str) -> str | None:
        return mark_for(self._log, reference)

    def marks(self, references: tuple[str, ...]) -> str:
        return " ".join(filter(None, map(self.mark, references))) or "nothing"

    def title(self, handoff: HandoffBody) -> str:
        return self.short(parse_handoff(handoff.markdown, handoff.file_name).title)
