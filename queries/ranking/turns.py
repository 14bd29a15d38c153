"""Ranks turns: by their own words and meaning, by the conversation around them, and by who spoke when."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from continuity.analysis.text.passages import PASSAGE_TOKENS
from continuity.analysis.text.terms import terms
from continuity.projections.tables.annotations import retractions_of
from continuity.projections.tables.search_lists import TURNS
from continuity.projections.tables.turns import Turn, turns_at, turns_where
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.exact import Holder, exact_holders
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.paths import path_bearings
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.shortlist import Search, Shortlist, Signals
from continuity.queries.ranking.text_signals import TextSignals
from continuity.queries.ranking.turn_signals import (
    NEIGHBOURS,
    are_replies,
    context_signals,
    named_voices,
    overlay_signal,
    rough_context,
    text_signals,
)
from continuity.queries.ranking.weights import EXACT_LEAD, TURN_WEIGHTS
from continuity.queries.scope import Scope
from continuity.queries.superseded import Superseded, Supersessions, successors_first

_SHORTLIST = 60
_SPEECH = frozenset(terms("say tell mention talk ask"))
_WHOLE_QUERY = 0.95


class TurnMatch(NamedTuple):
    turn: Turn
    score: float
    text_signals: TextSignals
    signals: Mapping[str, float]
    closeness: Mapping[str, float]  # of its passages, where it has several
    repeats: int | None  # the position of a better match that says the same
    abandoned: bool
    supersessions: Sequence[Superseded]
    exact: Holder | None = None
    deed: str = ""  # what its tools did about a file that the query names

    @property
    def position(self) -> int:
        return self.turn.position

    @property
    def coverage(self) -> float:
        """The share of the query that its best passage holds."""
        return self.text_signals.coverage


class Ranking(NamedTuple):
    matches: Sequence[TurnMatch]  # the best first, and repeats after all the rest
    weights: Mapping[str, float]  # the worth of each term, for excerpts
    reach: float = 0.0  # the share of the query that the best match holds together with its neighbours


def rank_turns(scope: Scope, query: Query, limit: int) -> Ranking:
    corpus = Corpus.of(scope, TURNS)
    if not len(corpus):
        return Ranking((), {})
    named, names = named_voices(scope, corpus, query)
    search = Search(scope, corpus, query, names)
    if names and names >= query.asked - _SPEECH:  # the query asks for nothing but what a person said
        search.found = search.found | (named == 1)
    holders, bearings = exact_holders(scope, search), path_bearings(scope, search)
    slots = np.union1d(_shortlisted(search, named, limit), np.array([*holders, *bearings], np.intp))
    if not len(slots):
        return Ranking((), {})

    positions = corpus.field("position", slots).tolist()
    by_position = turns_at(scope.view, positions)
    turns = [by_position[position] for position in positions]
    shortlist = Shortlist(search, slots, [f"{turn.about or ''}\n{turn.content}".strip() for turn in turns])
    retracted = retractions_of(scope.view, (turn.id for turn in turns))
    abandoned = ["abandoned" in retracted[turn.id] for turn in turns]
    supersessions = list(map(Supersessions.within(scope).of_turn, turns))
    replies = are_replies(corpus, slots, turns)
    signals = context_signals(search, slots, replies) | text_signals(turns, query) | overlay_signal(scope, turns, query)
    if not (holders or bearings or names):  # an exact string, a path or a speaker is a surer key than meaning
        signals |= shortlist.paraphrase_signal()
    strengths = np.array([holders[slot].strength if slot in holders else 0 for slot in slots.tolist()])
    signals["path"] = np.array([bearings[slot].strength if slot in bearings else 0 for slot in slots.tolist()])
    shortlist.evident |= strengths + signals["path"] > 0
    signals["only nearby"] = ~(shortlist.evident | replies)
    signals["speaker"] = named[slots]
    signals["withdrawn"] = np.logical_or(abandoned, list(map(bool, supersessions)))
    shortlist.weigh(signals, TURN_WEIGHTS)
    shortlist.put_ahead("exact", strengths, EXACT_LEAD)

    order = shortlist.ranked(_admitted(search, shortlist, signals, replies))
    matches = [
        TurnMatch(
            turn=turns[index],
            score=float(shortlist.scores[index]),
            text_signals=shortlist.text_signals[index],
            signals=shortlist.explained(index),
            closeness=shortlist.closeness(index, turns[index].content, PASSAGE_TOKENS),
            repeats=None if original is None else turns[original].position,
            abandoned=abandoned[index],
            supersessions=supersessions[index],
            exact=holders.get(int(slots[index])),
            deed=bearings[slots[index]].deed if slots[index] in bearings else "",
        )
        for index, original in _folded(corpus, shortlist, order, limit)
    ]
    reach = search.words.coverage(slots[order[:1]], NEIGHBOURS).sum()
    matches = successors_first(matches, lambda match: match.turn.mark, partial(_successors, scope))
    return Ranking(matches[:limit], search.term_weights, float(reach))


def _shortlisted(search: Search, named: Array, limit: int) -> Array:
    context = rough_context(search)
    eligible = search.found | (context > 0)
    context += 2 * named
    context[search.corpus.is_quiet] -= 3
    return search.shortlist(context, eligible, max(_SHORTLIST, limit + _SHORTLIST // 2), copies=limit)


def _successors(scope: Scope, match: TurnMatch) -> Iterator[TurnMatch]:
    for by in (each.by for each in match.supersessions if each.by):
        in_scope = f"id = (SELECT id FROM turns WHERE position = :at) AND {scope.where}"
        for turn in turns_where(scope.view, in_scope, at=by.position, **scope.values):
            yield match._replace(
                turn=turn,
                signals={"replaces a match": round(match.score, 2)},
                closeness={},
                repeats=None,
                exact=None,
                deed="",
                abandoned=False,
                supersessions=Supersessions.within(scope).of_turn(turn),
            )


def _admitted(search: Search, shortlist: Shortlist, signals: Signals, replies: Array) -> Array:
    """A turn that matches nothing by itself is noise, unless it replies to a match or no match holds all the query."""
    previous, _ = search.corpus.beside(shortlist.slots, -1)
    admitted: Array = shortlist.evident | replies & np.isin(previous, shortlist.slots[shortlist.evident])
    if admitted.any() and signals["coverage"].max() < _WHOLE_QUERY:
        admitted |= signals["with neighbours"] > 0
    return admitted


def _folded(corpus: Corpus, shortlist: Shortlist, order: Sequence[int], limit: int) -> list[tuple[int, int | None]]:
    """The best distinct documents, and then, while there is room, repeats, each with the one that it repeats."""
    texts, digests = shortlist.text_signals, corpus.digests[shortlist.slots].tolist()
    distinct: list[int] = []
    repeats = []
    for index in order:
        alike = (kept for kept in distinct if digests[kept] == digests[index] or texts[index].repeats(texts[kept]))
        if (original := next(alike, None)) is not None:
            repeats.append((index, original))
        elif len(distinct) < limit:
            distinct.append(index)
        else:
            break
    return [*((index, None) for index in distinct), *repeats][:limit]
