"""Lists the latest segments, a line each, for an agent that wants to know what there is to ask about."""

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.events.times import to_milliseconds
from continuity.events.types import Model
from continuity.projections.derived.handoff import first_request, setting_of
from continuity.queries.restore.parts import dotted, setting_facts
from continuity.queries.restore.recent_work import recent_work
from continuity.queries.scope import Scope
from continuity.queries.segments import Segment, list_segments
from continuity.queries.wording import Notice, counted, minute, wrapped


class SessionHistory(Model):
    text: str
    segments: list[Segment]  # newest first


def session_history(scope: Scope, limit: int) -> SessionHistory:
    recency = {segment.key: segment.recency for segments in recent_work(scope) for segment in segments}
    used = [
        (recency.get(segment.segment_key, to_milliseconds(segment.last_turn_at)), segment)
        for segment in list_segments(scope)
        if segment.last_turn_at
    ]
    shown = [segment for _, segment in sorted(used, key=lambda pair: pair[0])[::-1][:limit]]
    lines = [Notice.SESSIONS if shown else "No session is on record."]
    lines += [_line(scope, segment) for segment in shown]
    if older := len(used) - len(shown):
        lines.append(f"Left out: {counted(older, 'older one')}; an earlier as_of lists them.")
    project = scope.names.label(scope.project) if scope.project else None
    return SessionHistory(text=wrapped(*lines, project=project), segments=shown)


def _line(scope: Scope, segment: Segment) -> str:
    first = first_request(scope.view, segment.segment_key, scope.where_project, **scope.values)
    facts = [
        minute(scope, to_milliseconds(segment.last_turn_at)),
        "" if scope.project else scope.names.label(segment.project),
        *(setting_facts(setting_of(scope.view, first)) if first else ()),
        counted(segment.turns, "turn"),
        "" if segment.reason in ("initial", "backfill") else f"after a split ({segment.reason})",
    ]
    request = f' "{clip(one_line(first.content), 30)}"' if first else ""
    return f"- {clip(dotted(facts), 40)}{request} [{segment.mark}]"
