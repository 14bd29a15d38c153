"""Takes a query apart: its terms, the dates and the speaker that it names, and its vector."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from continuity.analysis.models.vectors import Vectors
from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.dates import find_dates
from continuity.analysis.text.filler import subject_of
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import faint_terms, is_unspaced, terms
from continuity.queries.scope import Scope

_LONGEST_QUERY = 8_000  # characters; a pasted log is known by its start
_NUDGE = 0.08  # of a word of the message
_GUESS = 0.4
_FAINT = 0.4
_PAIR = 0.5
_DATE_WORD = 0.15  # the words of a date still find a text that spells that date out
_REPORTING = r"(?:say|said|ask|tell|told|want|mention|suggest|recommend|propose|answer|repl)"
_ROLES = {
    "user": lazy_pattern(rf"\b(?:i|the user) {_REPORTING}", re.IGNORECASE),
    "assistant": lazy_pattern(rf"\b(?:you|the agent|the assistant) {_REPORTING}", re.IGNORECASE),
}


class QueryVector(NamedTuple):
    values: Vectors
    model: str
    trust: float = 1.0  # below one where the model does not know the query's language


@dataclass(frozen=True)
class Query:
    text: str
    terms: Mapping[str, float]  # each with its weight
    asked: frozenset[str]  # the terms that can make a match, as against those that only nudge one
    phrases: frozenset[tuple[str, str]]  # terms that stand side by side
    periods: tuple[tuple[int, int], ...]  # from the first millisecond to the one after the last
    role: str | None
    overlays: tuple[str, ...]  # by key
    vector: QueryVector | None


def parse_query(
    text: str, scope: Scope, vector: QueryVector | None = None, nudges: Sequence[str] = (), guesses: Sequence[str] = ()
) -> Query:
    """With a message, the nudges (an entity, hot concepts) only break ties. Without one, they are the query.

    Guesses are a chat model's words for the same thing, and the overlays that it takes to be meant.
    """
    text = clean(text)[:_LONGEST_QUERY]
    periods, rest = find_dates(text, scope.local(scope.now).date())
    subject = subject_of(rest)
    asked = terms(subject)
    filler = sorted(set(terms(rest)).difference(asked))
    nudging = terms(" ".join(nudges))
    if not asked and not periods:
        asked = nudging
    faint = sorted(faint_terms(rest).intersection(asked))
    guessed = terms(" ".join(guesses))
    spelt = [term for term in terms(text) if term not in filler]
    weighted = ((nudging + filler, _NUDGE), (spelt, _DATE_WORD), (guessed, _GUESS), (asked, 1.0), (faint, _FAINT))
    matching = frozenset((*asked, *guessed, *spelt)).difference(faint)
    return Query(
        text=text,
        terms={term: weight * _part_of_a_word(term) for found, weight in weighted for term in found},
        asked=matching,
        phrases=frozenset(pairwise(terms(rest))),
        periods=tuple((_midnight(scope, each.first), _midnight(scope, each.last + timedelta(1))) for each in periods),
        role=next((role for role, pattern in _ROLES.items() if pattern.search(text)), None),
        overlays=tuple(overlay.key for overlay in OVERLAYS if matching.issuperset(terms(overlay.name))),
        vector=vector,
    )


def _part_of_a_word(term: str) -> float:
    """Pairs of characters overlap, so that one word gives several. Each must count for less than a word."""
    return _PAIR if is_unspaced(term) else 1.0


def _midnight(scope: Scope, day: date) -> int:
    return int(datetime.combine(max(day, date(1970, 1, 2)), time(), scope.zone).timestamp()) * 1000
