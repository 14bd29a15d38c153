"""Ranks turns: a cheap score for all of them, then every signal for a shortlist."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from continuity.analysis.terms import terms
from continuity.projections.search import AMBIENT, ASKS, TURNS
from continuity.projections.turns import Turn, turns_at
from continuity.queries.ranking.catalogue import Array
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.signals import (
    Reading,
    Signals,
    best_first,
    date_closeness,
    explained,
    is_repeat,
    read,
    shortlist,
    summed,
    weighted,
    word_signals,
)
from continuity.queries.ranking.weights import TURN_WEIGHTS
from continuity.queries.ranking.words import Words
from continuity.queries.scope import Scope

_SHORTLIST = 80
_QUESTION = re.compile(r"(?:^|(?<=[.!?。！？\n]))[^.!?。！？\n]*+[?？]")


class TurnMatch(NamedTuple):
    turn: Turn
    score: float
    coverage: float  # the share of the query that its best passage holds
    signals: Mapping[str, float]
    repeats: int | None  # the position of a better match that says the same

    @property
    def position(self) -> int:
        return self.turn.position


class Ranking(NamedTuple):
    matches: Sequence[TurnMatch]  # the best first, and repeats after all the rest
    weights: Mapping[str, float]  # the worth of each term, for excerpts


def rank_turns(scope: Scope, query: Query, limit: int) -> Ranking:
    corpus = Corpus.of(scope, TURNS)
    if not len(corpus):
        return Ranking((), {})
    named, names = _named_voices(scope, corpus, query)
    words = Words(corpus, query, names)
    dated = date_closeness(corpus, query)
    eligible = words.matched | (dated == 1) | _following(corpus, words.matched)
    rough = 4 * words.own + 2 * _following(corpus, words.own) + words.aside + words.kindred + 2 * named + 4 * dated
    slots = shortlist(corpus, rough, eligible, max(_SHORTLIST, 2 * limit), copies=limit)
    if not len(slots):
        return Ranking((), words.worth)
    positions = corpus.field("position", slots).tolist()
    by_position = turns_at(scope.view, positions)
    turns = [by_position[position] for position in positions]
    readings = [read(f"{turn.about or ''}\n{turn.content}", query, words) for turn in turns]
    signals = word_signals(corpus, words, slots, readings) | _context_signals(corpus, words, slots)
    signals |= {
        "speaker": named[slots],
        "date": dated[slots],
        "asks": np.array([_share_of_questions(turn.content) for turn in turns]),
        "ambient": corpus.flagged(AMBIENT, slots),
    }
    signals = weighted(signals, TURN_WEIGHTS)
    order = best_first(corpus, slots, summed(signals))
    return Ranking(_matches(order, turns, readings, signals, limit), words.worth)


def _named_voices(scope: Scope, corpus: Corpus, query: Query) -> tuple[Array, set[str]]:
    voices = scope.view.rows("SELECT id, role, speaker FROM search_voices")
    heard = np.bincount(corpus.column("voice"), minlength=len(voices) + 1) > 0
    share = np.zeros(len(heard), np.float32)
    names: set[str] = set()
    for voice, role, speaker in voices:
        name = terms(speaker or "")
        if heard[voice] and name and name[0] in query.asked:
            names.update(name)
            share[voice] = 1
        elif role == query.role:
            share[voice] = 0.5
    return share[corpus.column("voice")], names


def _following(corpus: Corpus, values: Array) -> Array:
    """By slot, the value of the turn before it in its thread."""
    shifted: Array = np.roll(values, 1) * ~corpus.opens_thread
    return shifted


def _context_signals(corpus: Corpus, words: Words, slots: Array) -> Signals:
    previous, has_previous = corpus.beside(slots, -1)
    earlier, has_earlier = corpus.beside(slots, -2)
    return {
        "tool calls": words.aside[slots],
        "with previous": words.within(slots, [-1]),
        "with neighbours": words.within(slots, range(-4, 5)),
        "answers": words.own[previous] * has_previous * corpus.flagged(ASKS, previous),
        "follows up": words.own[earlier] * has_earlier,
    }


def _share_of_questions(text: str) -> float:
    return sum(map(len, _QUESTION.findall(text))) / len(text) if "?" in text or "？" in text else 0.0


def _matches(
    order: Array, turns: Sequence[Turn], readings: Sequence[Reading], signals: Signals, limit: int
) -> list[TurnMatch]:
    scores = summed(signals)
    distinct: list[int] = []
    repeats: dict[int, int] = {}
    for index in order.tolist():
        original = next((kept for kept in distinct if is_repeat(readings[kept].terms, readings[index].terms)), None)
        if original is not None:
            repeats[index] = turns[original].position
        elif len(distinct) < limit:
            distinct.append(index)
        else:
            break
    return [
        TurnMatch(turns[i], float(scores[i]), readings[i].coverage, explained(signals, i), repeats.get(i))
        for i in [*distinct, *repeats][:limit]
    ]
