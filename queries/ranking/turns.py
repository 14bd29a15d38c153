"""Ranks turns: by their own words and meaning, by the conversation around them, and by who spoke when."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from continuity.analysis.dates import mentions_time
from continuity.analysis.passages import PASSAGE_TOKENS
from continuity.analysis.terms import terms
from continuity.projections.analyses import analyses_of
from continuity.projections.search import AMBIENT, ASKS, SILENT
from continuity.projections.search_lists import TURNS
from continuity.projections.turns import Turn, turns_at, turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.ranking.catalogue import Array
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.reading import Reading
from continuity.queries.ranking.search import Search, Shortlist, Signals
from continuity.queries.ranking.weights import TURN_WEIGHTS
from continuity.queries.replaced import Replacement, Replacements
from continuity.queries.scope import Scope

_SHORTLIST = 60
_NEIGHBOURS = range(-4, 5)
_SPEECH = frozenset(terms("say tell mention talk ask"))
_START = 2_000  # characters that show what kind of turn it is
_LONG = 200  # terms; more than this says nothing more of a turn
_WHOLE_QUERY = 0.95
_LEAST_REPLY = 5  # terms; a shorter reply to a statement is a courtesy
_QUESTION = re.compile(r"(?:^|(?<=[.!?。！？\n]))[^.!?。！？\n]*+[?？]")
_PROPER_NAME = re.compile(r"[a-z] [A-Z][a-z]")
_SECOND_NAMED, _ROLE_NAMED = 0.6, 0.5  # of the lift that the first speaker in a query gets


class TurnMatch(NamedTuple):
    turn: Turn
    score: float
    reading: Reading
    signals: Mapping[str, float]
    closeness: Mapping[str, float]  # of its passages, where it has several
    repeats: int | None  # the position of a better match that says the same
    abandoned: bool
    replacements: Sequence[Replacement]

    @property
    def position(self) -> int:
        return self.turn.position

    @property
    def coverage(self) -> float:
        """The share of the query that its best passage holds."""
        return self.reading.coverage


class Ranking(NamedTuple):
    matches: Sequence[TurnMatch]  # the best first, and repeats after all the rest
    weights: Mapping[str, float]  # the worth of each term, for excerpts
    reach: float = 0.0  # the share of the query that the best match holds together with its neighbours


def rank_turns(scope: Scope, query: Query, limit: int) -> Ranking:
    corpus = Corpus.of(scope, TURNS)
    if not len(corpus):
        return Ranking((), {})
    named, names = _named_voices(scope, corpus, query)
    search = Search(scope, corpus, query, names)
    if names and names >= query.asked - _SPEECH:  # "what did Ines say?"
        search.found |= named == 1
    around = _rough_context(search)
    eligible = search.found | (around > 0)
    around += 2 * named
    around[corpus.is_quiet] -= 3
    slots = search.shortlist(around, eligible, max(_SHORTLIST, limit + _SHORTLIST // 2), copies=limit)
    if not len(slots):
        return Ranking((), {})

    positions = corpus.field("position", slots).tolist()
    by_position = turns_at(scope.view, positions)
    turns = [by_position[position] for position in positions]
    shortlist = Shortlist(search, slots, [f"{turn.about or ''}\n{turn.content}".strip() for turn in turns])
    abandoned, replacements = _abandoned(scope, turns), list(map(Replacements.within(scope).of_turn, turns))
    replies = _replies(corpus, slots, turns)
    signals = (
        _context_signals(search, slots, replies) | _text_signals(turns, query) | _overlay_signal(scope, turns, query)
    )
    signals["only nearby"] = ~(shortlist.evident | replies)
    signals["speaker"] = named[slots]
    signals["withdrawn"] = np.logical_or(abandoned, list(map(bool, replacements)))
    shortlist.weigh(signals, TURN_WEIGHTS)

    order = shortlist.ranked(_admitted(search, shortlist, signals, replies))
    matches = [
        TurnMatch(
            turn=turns[index],
            score=float(shortlist.scores[index]),
            reading=shortlist.readings[index],
            signals=shortlist.explained(index),
            closeness=shortlist.closeness(index, turns[index].content, PASSAGE_TOKENS),
            repeats=None if original is None else turns[original].position,
            abandoned=abandoned[index],
            replacements=replacements[index],
        )
        for index, original in _folded(corpus, shortlist, order, limit)
    ]
    reach = search.words.coverage(slots[order[:1]], _NEIGHBOURS).sum()
    return Ranking(list(_with_successors(scope, matches))[:limit], search.term_weights, float(reach))


def _with_successors(scope: Scope, matches: Sequence[TurnMatch]) -> Iterable[TurnMatch]:
    """The turn that replaced a match goes before it, whether or not it shares a word with the query."""
    known = {match.turn.mark: match for match in matches}
    ordered: dict[str, TurnMatch] = {}
    for match in matches:
        chain = [match]
        for link in chain:
            for by in (each.by for each in link.replacements if each.by and each.by.startswith("t")):
                condition = f"id = (SELECT id FROM turns WHERE position = :at) AND {scope.where}"
                for turn in turns_where(scope.view, condition, at=int(by[1:]), **scope.values):
                    if all(each.turn.id != turn.id for each in chain):
                        replaced = Replacements.within(scope).of_turn(turn)
                        signals = {"replaces a match": round(match.score, 2)}
                        successor = TurnMatch(turn, match.score, match.reading, signals, {}, None, False, replaced)
                        chain.append(known[by]._replace(repeats=None) if by in known else successor)
        for link in reversed(chain):
            ordered.setdefault(link.turn.mark, link)
    return ordered.values()


def _named_voices(scope: Scope, corpus: Corpus, query: Query) -> tuple[Array, set[str]]:
    """By slot, how far the query asks for that speaker; and the terms of the names that it uses."""
    voices = scope.view.rows("SELECT id, role, speaker FROM search_voices")
    lifts = np.zeros(len(voices) + 1, np.float32)
    lifts[[voice for voice, role, _ in voices if role == query.role]] = _ROLE_NAMED
    said = terms(query.text)
    names = {voice: terms(speaker) for voice, _, speaker in voices if speaker and voice in corpus.voices}
    places = {voice: said.index(name[0]) for voice, name in names.items() if name and name[0] in said}
    for voice, place in places.items():
        lifts[voice] = 1 if place == min(places.values()) else _SECOND_NAMED
    return lifts.take(corpus.column("voice")), {term for voice in places for term in names[voice]}


def _rough_context(search: Search) -> Array:
    """By slot, a share of the word scores of the turns around it."""
    own, thread = search.words.own, search.corpus.thread
    near = np.zeros_like(own)
    for step, forward, backward in ((1, 2.0, 1.0), (2, 1.2, 0.6)):
        together = thread[step:] == thread[:-step]
        near[step:] += forward * own[:-step] * together
        near[:-step] += backward * own[step:] * together
    return near


def _replies(corpus: Corpus, slots: Array, turns: Sequence[Turn]) -> Array:
    """Whether each turn answers the one before: that one asks, or an agent meets a prompt with words and no work."""
    previous, has_previous = corpus.beside(slots, -1)
    explains = np.array([turn.role == "assistant" and not (turn.tools_json or turn.speaker) for turn in turns])
    explains &= corpus.field("length", slots) >= _LEAST_REPLY
    explains &= corpus.field("voice", slots) != corpus.field("voice", previous)
    replies: Array = has_previous & (corpus.flagged(ASKS, previous) | explains)
    return replies


def _context_signals(search: Search, slots: Array, replies: Array) -> Signals:
    corpus, words = search.corpus, search.words
    previous, has_previous = corpus.beside(slots, -1)
    earlier, has_earlier = corpus.beside(slots, -2)
    return {
        "coverage": words.coverage(slots),
        "tool calls": words.aside[slots],
        "thread": words.of_threads(slots),
        "length": np.log1p(np.minimum(corpus.field("length", slots), _LONG)),
        "with previous": words.within(slots, [-1]),
        "with neighbours": words.within(slots, _NEIGHBOURS),
        "answers": words.own[previous] * replies,
        "follows up": words.own[earlier] * has_earlier,
        "after a long turn": np.log1p(np.minimum(corpus.field("length", previous), _LONG)) * has_previous,
        "no words": corpus.flagged(SILENT, slots),
        "ambient": corpus.flagged(AMBIENT, slots),
    }


def _text_signals(turns: Sequence[Turn], query: Query) -> Signals:
    """A turn that states something, with a time or a name in it, is likelier to be looked for than one that asks."""
    starts = [turn.content[:_START] for turn in turns]
    tells_when = np.array([mentions_time(text) for text in starts])
    return {
        "asks": np.array(list(map(_share_of_questions, starts))),
        "tells when": tells_when * (2 if query.periods else 1),
        "names": np.array([bool(_PROPER_NAME.search(text)) for text in starts]),
        "while working": np.array([bool(turn.tools_json) for turn in turns]),
        "subagent": np.array([bool(turn.agent) for turn in turns]),
    }


def _share_of_questions(text: str) -> float:
    return sum(map(len, _QUESTION.findall(text))) / len(text) if "?" in text or "？" in text else 0.0


def _overlay_signal(scope: Scope, turns: Sequence[Turn], query: Query) -> Signals:
    if not query.overlays:
        return {}
    analyses = analyses_of(scope.view, (turn.id for turn in turns))
    scores = [analyses[turn.id].overlay_scores if turn.id in analyses else {} for turn in turns]
    return {"overlay": np.array([max(each.get(key, 0) for key in query.overlays) / 10 for each in scores])}


def _abandoned(scope: Scope, turns: Sequence[Turn]) -> list[bool]:
    among = "target IN (SELECT value FROM json_each(:turns))"
    ids = orjson.dumps([turn.id for turn in turns]).decode()
    rows = scope.view.rows(f"SELECT target FROM marks WHERE {among} AND mark = 'abandoned' AND {VISIBLE}", turns=ids)
    return [(turn.id,) in rows for turn in turns]


def _admitted(search: Search, shortlist: Shortlist, signals: Signals, replies: Array) -> Array:
    """A turn that matches nothing by itself is noise, unless it replies to a match or no match holds all the query."""
    previous, _ = search.corpus.beside(shortlist.slots, -1)
    admitted: Array = shortlist.evident | replies & np.isin(previous, shortlist.slots[shortlist.evident])
    if admitted.any() and signals["coverage"].max() < _WHOLE_QUERY:
        admitted |= signals["with neighbours"] > 0
    return admitted


def _folded(corpus: Corpus, shortlist: Shortlist, order: Sequence[int], limit: int) -> list[tuple[int, int | None]]:
    """The best distinct documents, and then, while there is room, repeats, each with the one that it repeats."""
    readings, digests = shortlist.readings, corpus.field("digest", shortlist.slots).tolist()
    distinct: list[int] = []
    repeats = []
    for index in order:
        alike = (
            kept for kept in distinct if digests[kept] == digests[index] or readings[index].repeats(readings[kept])
        )
        if (original := next(alike, None)) is not None:
            repeats.append((index, original))
        elif len(distinct) < limit:
            distinct.append(index)
        else:
            break
    return [*((index, None) for index in distinct), *repeats][:limit]
