"""Finds turns, puts them in order of time, and quotes them within a budget."""

from collections.abc import Sequence
from datetime import datetime

from continuity.analysis.passages import excerpt
from continuity.analysis.tokens import clip, count_tokens
from continuity.events.times import to_datetime
from continuity.events.types import Model, Role
from continuity.projections.search import tool_text
from continuity.queries.phrasing import author, inert, minute, wrapped
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.turns import TurnMatch, rank_turns
from continuity.queries.scope import Scope


class Hit(Model):
    turn_id: str
    rank: int
    role: Role
    content: str
    timestamp: datetime
    mark: str


class Recall(Model):
    text: str
    tokens: int
    hits: Sequence[Hit]


def recall(scope: Scope, query: Query, limit: int | None, budget: int | None) -> Recall:
    ranking = rank_turns(scope, query, limit or 40)
    quoted: list[tuple[TurnMatch, str]] = []
    room = (budget or 10**9) - count_tokens(wrapped(""))
    for match in ranking.matches:
        turn = match.turn
        said = turn.content or "\n".join(map(tool_text, turn.tools))
        quote = f"[{turn.mark}] {minute(scope, turn.time)} {author(turn)}: "
        quote = inert(quote + excerpt(said, ranking.weights, 200))
        if (size := count_tokens(quote) + 1) <= room:
            room -= size
            quoted.append((match, quote))
    ranked = sorted(enumerate(quoted, 1), key=lambda each: (each[1][0].turn.time, each[1][0].turn.origin))
    text = wrapped("\n".join(quote for _, (_, quote) in ranked)) if ranked else clip("Nothing matches.", budget or 99)
    return Recall(text=text, tokens=count_tokens(text), hits=[_hit(match, rank) for rank, (match, _) in ranked])


def _hit(match: TurnMatch, rank: int) -> Hit:
    turn = match.turn
    when = to_datetime(turn.time)
    return Hit(turn_id=turn.turn_id, rank=rank, role=turn.role, content=turn.content, timestamp=when, mark=turn.mark)
