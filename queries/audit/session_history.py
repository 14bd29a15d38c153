"""Puts a list of sessions into words, for an agent that wants to know what there is to ask about."""

from collections.abc import Iterator

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.hosts import title_of
from continuity.events.types import Model
from continuity.queries.audit.sessions import Session, SessionList
from continuity.queries.scope import Scope
from continuity.queries.segments import Segment, list_segments
from continuity.queries.wording import Notice, counted, inert, wrapped

_DETAIL_TOKENS = 2_000  # once outcomes, threads and commands have taken so many, a session gets its first line alone
_THREADS_SHOWN = 3


class SessionHistory(Model):
    text: str
    segments: list[Segment]  # those of the sessions, newest first


def session_history(scope: Scope, listed: SessionList, limit: int) -> SessionHistory:
    lines, room = [Notice.SESSIONS if listed.shown else "No session is on record."], _DETAIL_TOKENS
    for session in listed.shown:
        facts = inert(f"{heading(scope, session)} · {counted(session.turns, 'turn')}")
        lines.append(f'- {clip(facts, 35)} "{clip(inert(session.title), 30)}" [{session.mark}]')
        details = inert("\n".join(_details(session)))
        if details and (room := room - count_tokens(details)) >= 0:
            lines.append(details)
    if listed.older:
        lines.append(f"Left out: {counted(listed.older, 'older one')}; an earlier `until` lists them.")
    if listed.automated:
        lines.append(f"Left out: {counted(listed.automated, 'run')} by programs; `automated` lists them.")
    project = scope.names.label(scope.project) if scope.project else None
    return SessionHistory(text=wrapped(*lines, project=project), segments=_segments(scope, listed.shown)[:limit])


def _segments(scope: Scope, sessions: list[Session]) -> list[Segment]:
    keys = {key for session in sessions for key in session.segment_keys}
    families = dict.fromkeys(session.family_key for session in sessions)
    found = [each for key in families for each in list_segments(scope.within(scope.project, key))]
    listed = (each for each in found if each.segment_key in keys)
    return sorted(listed, key=lambda each: each.last_turn_at or each.opened_at, reverse=True)


def heading(scope: Scope, session: Session) -> str:
    """When it was last at work, and where."""
    facts = (
        f"{session.last_turn_at.astimezone(scope.zone):%a %Y-%m-%d %H:%M}",
        "" if scope.project else scope.names.label(session.project),
        title_of(session.host or ""),
        session.branch or "",
        "run by a program" if session.automated else "",
    )
    return one_line(" · ".join(filter(None, facts)))


def some_threads(session: Session) -> list[str]:
    more = len(session.threads) - _THREADS_SHOWN
    return session.threads if more <= 1 else [*session.threads[:_THREADS_SHOWN], f"and {more:,} more"]


def _details(session: Session) -> Iterator[str]:
    if session.outcome:
        yield f"  Outcome: {session.outcome}"
    yield from (f"  Open: {thread}" for thread in some_threads(session))
    if session.resume_command:
        yield f"  The user can resume it with: {session.resume_command}"
