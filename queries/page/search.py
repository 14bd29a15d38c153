"""What recall finds, turns and handoff sections alike, each with the words by which it matched."""

from collections.abc import Collection
from datetime import datetime

from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import is_unspaced, terms
from continuity.events.times import to_datetime
from continuity.events.types import Model
from continuity.projections.tables.handoffs import handoffs_where
from continuity.projections.tables.search import tool_text
from continuity.queries.page.timeline import title_of
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.sections import SectionMatch
from continuity.queries.ranking.turns import TurnMatch, rank_turns
from continuity.queries.recall import matching_sections
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions
from continuity.queries.wording import author

MOST_TURNS, _MOST_SECTIONS = 30, 10
_MOST_WORDS = 12
_LEAD_IN, _EXCERPT = 100, 480  # characters
_WORD = lazy_pattern(r"\w+")


class Found(Model):
    mark: str
    at: datetime
    source: str  # who said it, or the handoff and its section
    role: str
    excerpt: str
    words: list[str]  # as the text spells them, the most telling first
    standing: list[str]


class Findings(Model):
    sections: list[Found]  # the best first
    turns: list[Found]


def search(scope: Scope, query: Query) -> Findings:
    ranking = rank_turns(scope, query, MOST_TURNS)
    worth = ranking.weights or query.terms
    asked = sorted(query.asked, key=lambda term: (-worth.get(term, 0), term))
    sections = matching_sections(scope, query, ranking, _MOST_SECTIONS)
    return Findings(
        sections=[_section(scope, match, asked) for match in sections],
        turns=[_turn(match, asked) for match in ranking.matches],
    )


def _section(scope: Scope, match: SectionMatch, asked: Collection[str]) -> Found:
    [handoff] = handoffs_where(scope.view, "position = :at", at=match.handoff)
    section = match.section
    words = _words_in(section.text, asked)
    return Found(
        mark=section.mark,
        at=to_datetime(handoff.written_at),
        source=f"{title_of(handoff)} · {section.name}",
        role="handoff",
        excerpt=_excerpt(section.text, words),
        words=words,
        standing=["superseded"] * bool(Supersessions.within(scope).of_section(section)),
    )


def _turn(match: TurnMatch, asked: Collection[str]) -> Found:
    turn = match.turn
    text = " ".join((turn.content, *(f"→ {tool_text(tool)}" for tool in turn.tools)))
    words = _words_in(text, asked)
    return Found(
        mark=turn.mark,
        at=to_datetime(turn.time),
        source=author(turn),
        role=turn.role,
        excerpt=_excerpt(turn.content if words and words[0] in turn.content else text, words),
        words=words,
        standing=["abandoned"] * match.abandoned + ["superseded"] * bool(match.supersessions),
    )


def _words_in(text: str, asked: Collection[str]) -> list[str]:
    """In a script with no spaces a word is a whole clause, so there the term itself stands for it."""
    held = {word: terms(word) for word in dict.fromkeys(_WORD.findall(text))}
    found = (term if is_unspaced(term) else word for term in asked for word in held if term in held[word])
    return [word[:_LEAD_IN] for word in dict.fromkeys(found)][:_MOST_WORDS]  # they go into an address


def _excerpt(text: str, words: list[str]) -> str:
    text = " ".join(text.split())
    place = text.find(words[0]) if words else 0
    start = 0 if place < _EXCERPT - _LEAD_IN else place - _LEAD_IN
    return f"{'…' * bool(start)}{text[start : start + _EXCERPT]}{'…' * (start + _EXCERPT < len(text))}"
