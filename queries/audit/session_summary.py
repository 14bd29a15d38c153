"""What a session was about, how it ended and what it left open, from the handoffs of its segments."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.tokens import clip
from continuity.projections.derived.handoff import derive, first_request
from continuity.projections.tables.handoffs import last_saved_in, sections_of
from continuity.projections.tables.turn_path import ON_THE_PATH
from continuity.projections.tables.turns import IN_ORDER, turns_where
from continuity.projections.view import View
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, annotated

_TITLE_TOKENS, _OUTCOME_TOKENS, _THREAD_TOKENS = 30, 70, 60
_BULLET = r"(?:[-*+]|\d+[.)]) +"
_DONE = lazy_pattern(r"\[[xX]\]|(?:none|nothing|n/a)\.?$", re.IGNORECASE)


class Stay(NamedTuple):
    """A session's turns in one segment."""

    first_at: int
    last_at: int
    last_position: int
    segment: str
    turns: int


class Summary(NamedTuple):
    title: str
    outcome: str
    threads: list[str]


def summary_of(scope: Scope, session: str, first: Stay, last: Stay) -> Summary:
    """The title comes from where the session began, and the rest from where it ended."""
    view = _before_the_next_session(scope.view, session, last)
    title, outcome, threads = _from_handoff(scope, view, last.segment, first.first_at)
    if not _opens(view, session, first):
        own = "session = :session AND time >= :began"
        request = first_request(view, first.segment, own, session=session, began=first.first_at)
        title = request.content if request else title
    elif first is not last:
        opening = _before_the_next_session(view, session, first)
        title = _from_handoff(scope, opening, first.segment, first.first_at).title or title
    return Summary(
        _short(title, _TITLE_TOKENS),
        _short(outcome, _OUTCOME_TOKENS),
        [_short(each, _THREAD_TOKENS) for each in threads],
    )


def _from_handoff(scope: Scope, view: View, segment: str, began: int) -> Summary:
    """From the handoff derived for the segment, or the one saved in it since `began` if no work followed that."""
    supersessions = Supersessions.within(scope)
    saved = last_saved_in(view, segment, f"time >= :began AND {scope.where_project}", began=began, **scope.values)
    if derived := derive(view, segment, scope.projects):
        threads = [line.words for line in derived.threads]
        return Summary((saved and saved.title) or derived.title, derived.outcome, threads)
    if saved is None:
        return Summary("", "", [])
    sections = sections_of(view, saved.position)
    texts = {each.name: annotated(each.text, supersessions.of_section(each)) for each in reversed(sections)}
    outcome = "; ".join(_items([texts.get("STATE") or texts.get("WORK", "")]))
    return Summary(saved.title, outcome, _items([texts.get("THREADS", "")]))


def _items(texts: Iterable[str]) -> list[str]:
    """The items of Markdown lists, without those that are ticked off."""
    items = (one_line(item) for text in texts for item in re.split(rf"^{_BULLET}", text, flags=re.MULTILINE))
    return [item.removeprefix("[ ] ") for item in items if item and not _DONE.match(item)]


def _short(text: str, tokens: int) -> str:
    return clip(one_line(text[: 20 * tokens]), tokens)


def _opens(view: View, session: str, stay: Stay) -> bool:
    """Whether the segment's handoff begins with this session, and not with another or with a fork's parent."""
    is_fork = view.value("SELECT forked_from FROM segments WHERE segment = :segment", segment=stay.segment)
    spoken = f"segment = :segment AND role != 'system' AND {ON_THE_PATH}"
    opening = turns_where(view, spoken, IN_ORDER, 1, segment=stay.segment)
    return not is_fork and all(turn.session == session for turn in opening)


def _before_the_next_session(view: View, session: str, stay: Stay) -> View:
    """A handoff covers a whole segment, so it is read as it stood before another session went on there."""
    later = f"segment = :segment AND (time, origin) > (:at, :origin) AND session != :session AND {ON_THE_PATH}"
    place = {"segment": stay.segment, "session": session, "at": stay.last_at, "origin": stay.last_position}
    for turn in turns_where(view, later, IN_ORDER, 1, **place):
        is_later = turn.time > stay.last_at
        return replace(view, time=turn.time - 1) if is_later else replace(view, position=turn.origin - 1)
    return view
