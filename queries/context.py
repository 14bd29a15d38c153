"""Picks the few earlier turns, if any, that are worth showing the model along with a new message."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from continuity.analysis.models.vectors import unit
from continuity.analysis.scoring.overlays import find_overlay
from continuity.analysis.scoring.recap_budget import ROUTINE_BELOW
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.passages import excerpt
from continuity.analysis.text.terms import concepts
from continuity.analysis.text.tokens import count_tokens
from continuity.events.times import to_datetime
from continuity.events.types import Model, Role
from continuity.projections.tables.analyses import Analysis, TurnVectors, analyses_of, vectors_of
from continuity.projections.tables.annotations import retractions_of
from continuity.projections.tables.turns import IN_SESSION, Turn
from continuity.projections.view import VISIBLE
from continuity.queries.ranking.query import Query, QueryVector
from continuity.queries.ranking.turns import TurnMatch, rank_turns
from continuity.queries.scope import Scope
from continuity.queries.segments import latest_segment_of_session, set_aside
from continuity.queries.wording import Notice, author, day, wrapped

_CANDIDATES = 60
_MOST_TURNS = 5
_TURN_TOKENS = 125
# A turn is offered if it is close in meaning, or holds most of the message's words, or does fairly on both.
_CLOSE, _MOST_WORDS = 0.45, 0.6
_NEAR, _SOME_WORDS = 0.35, 0.25
_LIFTING_OVERLAYS = tuple(map(find_overlay, ("structural", "mission", "operational")))


class ContextTurn(Model):
    turn_id: str
    mark: str
    role: Role
    content: str  # the part that bears on the message
    timestamp: datetime
    relevance: float


class Context(Model):
    text: str  # empty where nothing is worth it
    tokens: int
    turns: list[ContextTurn]  # in order of time


class _Choice(NamedTuple):
    relevance: float
    turn: Turn
    quote: str


def context(scope: Scope, query: Query, session_id: str | None, budget: int | None) -> Context:
    ranking = rank_turns(scope, query, _CANDIDATES) if concepts(query.text) else None
    chosen = _choose(scope, query, ranking.matches, ranking.weights, session_id) if ranking else []
    while chosen and budget is not None and count_tokens(_text(scope, chosen)) > budget:
        chosen.pop()
    text = _text(scope, chosen) if chosen else ""
    turns = [
        ContextTurn(
            turn_id=turn.turn_id,
            mark=turn.mark,
            role=turn.role,
            content=quote,
            timestamp=to_datetime(turn.time),
            relevance=round(relevance, 3),
        )
        for relevance, turn, quote in _by_time(chosen)
    ]
    return Context(text=text, tokens=count_tokens(text), turns=turns)


def _choose(
    scope: Scope, query: Query, matches: Sequence[TurnMatch], weights: Mapping[str, float], session_id: str | None
) -> list[_Choice]:
    offerable = _Offerable(scope, session_id)
    matches = [match for match in matches if match.repeats is None and offerable(match.turn, query.text)]
    ids = [match.turn.id for match in matches]
    analyses, vectors = analyses_of(scope.view, ids), vectors_of(scope.view, ids)
    # The vector of "yes, go ahead" is close to that of every other assent, and says nothing of a subject.
    vector = query.vector if len(set(concepts(query.text))) > 1 else None
    scored = [
        (closeness * _lift(analyses.get(match.turn.id)), match.turn)
        for match in matches
        if not _announces_a_step(match.turn, analyses.get(match.turn.id))
        and (closeness := _closeness(_cosine(vector, vectors.get(match.turn.id)), match.coverage))
    ]
    best = sorted(scored, key=lambda pair: -pair[0])[:_MOST_TURNS]
    return [
        _Choice(relevance, turn, one_line(excerpt(turn.content, weights, _TURN_TOKENS))) for relevance, turn in best
    ]


class _Offerable:
    """Leaves out what the asking session still has before it, what its family has reset, and what no longer stands."""

    def __init__(self, scope: Scope, session_id: str | None) -> None:
        view = scope.view
        self._scope, self._session = scope, session_id
        found = latest_segment_of_session(scope, session_id) if session_id else None
        family = found[1] if found else scope.family
        self._own = scope.within(family=family)
        segments = (
            view.rows(f"SELECT segment FROM segments WHERE {self._own.where}", **self._own.values) if family else []
        )
        self._silenced = set_aside(scope, [segment for (segment,) in segments])
        last = "SELECT coalesce(max(position), 0), coalesce(max(time), 0) FROM compactions"
        [(self._compacted_at, self._compacted_time)] = view.rows(
            f"{last} WHERE session = :id AND {VISIBLE}", id=session_id
        )

    def __call__(self, turn: Turn, message: str) -> bool:
        if turn.kind in ("heartbeat", "notice") or turn.content.strip() in ("", message.strip()):
            return False
        if turn.segment in self._silenced or (turn.session == self._session and self._follows_compaction(turn)):
            return False
        return not retractions_of(self._scope.view, [turn.id])

    def _follows_compaction(self, turn: Turn) -> bool:
        """A turn that was missed at first has a later position than the turns and the compaction that came after it."""
        if turn.origin <= self._compacted_at or turn.time >= self._compacted_time:
            return bool(turn.origin > self._compacted_at)
        later = f"SELECT 1 FROM turns WHERE {IN_SESSION} AND agent IS :agent AND time > :at AND origin < :origin"
        values = {"session": turn.session, "agent": turn.agent, "at": turn.time, "origin": turn.origin}
        return not self._scope.view.rows(f"{later} LIMIT 1", **values)


def _announces_a_step(turn: Turn, analysis: Analysis | None) -> bool:
    return bool(turn.tools_json and analysis and analysis.importance <= ROUTINE_BELOW)


def _cosine(vector: QueryVector | None, stored: TurnVectors | None) -> float | None:
    if vector is None or stored is None or (stored.model, stored.width) != (vector.model, vector.values.size):
        return None
    return vector.trust * float((unit(stored.rows) @ vector.values).max())


def _closeness(cosine: float | None, coverage: float) -> float:
    """Zero for a turn that is not worth offering."""
    if cosine is None:
        return coverage * _NEAR / _MOST_WORDS if coverage >= _MOST_WORDS else 0
    if cosine >= _CLOSE or (cosine >= _NEAR and coverage >= _SOME_WORDS):
        return cosine
    return _NEAR if coverage >= _MOST_WORDS else 0


def _lift(analysis: Analysis | None) -> float:
    if analysis is None:
        return 1
    alignment = sum(overlay.score(analysis.overlay_scores) for overlay in _LIFTING_OVERLAYS)
    return (1 + analysis.importance / 10) * (1 + alignment / 30)


def _by_time(chosen: Sequence[_Choice]) -> list[_Choice]:
    return sorted(chosen, key=lambda choice: (choice.turn.time, choice.turn.origin))


def _text(scope: Scope, chosen: Sequence[_Choice]) -> str:
    lines = (
        f"{number}. {day(scope, turn.time)} {author(turn)}: {quote} [{turn.mark}]"
        for number, (_, turn, quote) in enumerate(_by_time(chosen), 1)
    )
    return wrapped(Notice.CONTEXT, *lines)
