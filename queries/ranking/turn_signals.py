"""The signals that turns have and sections lack: who spoke, what was said around them, and what kind they are."""

from collections.abc import Sequence

import numpy as np

from continuity.analysis.text.dates import mentions_time
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms
from continuity.projections.tables.analyses import analyses_of
from continuity.projections.tables.search import AMBIENT, ASKS, SILENT
from continuity.projections.tables.turns import Turn
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.shortlist import Search, Signals
from continuity.queries.scope import Scope

NEIGHBOURS = range(-4, 5)
_START = 2_000  # characters that show what kind of turn it is
_LONG = 200  # terms; more than this says nothing more of a turn
_LEAST_REPLY = 5  # terms; a shorter reply to a statement is a courtesy
_QUESTION = lazy_pattern(r"(?:^|(?<=[.!?。！？\n]))[^.!?。！？\n]*+[?？]")
_PROPER_NAME = lazy_pattern(r"[a-z] [A-Z][a-z]")
_SECOND_NAMED, _ROLE_NAMED = 0.6, 0.5  # of the lift that the first speaker in a query gets


def named_voices(scope: Scope, corpus: Corpus, query: Query) -> tuple[Array, set[str]]:
    """By slot, how far the query asks for that speaker; and the terms of the names that it uses."""
    voices = scope.view.rows("SELECT DISTINCT id, role, speaker FROM search_voices")
    spoken_by, lifts = corpus.column("voice"), np.zeros(len(corpus), np.float32)
    if of_role := [voice for voice, role, _ in voices if role == query.role]:
        lifts[np.isin(spoken_by, of_role)] = _ROLE_NAMED
    said = terms(query.text)
    names = {voice: terms(speaker) for voice, _, speaker in voices if speaker}
    places = {
        voice: said.index(name[0])
        for voice, name in names.items()
        if name and name[0] in said and voice in corpus.voices
    }
    for voice, place in places.items():
        lifts[spoken_by == voice] = 1 if place == min(places.values()) else _SECOND_NAMED
    return lifts, {term for voice in places for term in names[voice]}


def rough_context(search: Search) -> Array:
    """By slot, a share of the word scores of the turns around it."""
    own, thread = search.words.own, search.corpus.thread
    near = np.zeros_like(own)
    for step, forward, backward in ((1, 2.0, 1.0), (2, 1.2, 0.6)):
        together = thread[step:] == thread[:-step]
        near[step:] += forward * own[:-step] * together
        near[:-step] += backward * own[step:] * together
    return near


def are_replies(corpus: Corpus, slots: Array, turns: Sequence[Turn]) -> Array:
    """Whether each turn answers the one before: that one asks, or an agent meets a prompt with words and no work."""
    previous, has_previous = corpus.beside(slots, -1)
    explains = np.array([turn.role == "assistant" and not (turn.tools_json or turn.speaker) for turn in turns])
    explains &= corpus.field("length", slots) >= _LEAST_REPLY
    explains &= corpus.field("voice", slots) != corpus.field("voice", previous)
    replies: Array = has_previous & (corpus.flagged(ASKS, previous) | explains)
    return replies


def context_signals(search: Search, slots: Array, replies: Array) -> Signals:
    corpus, words = search.corpus, search.words
    previous, has_previous = corpus.beside(slots, -1)
    earlier, has_earlier = corpus.beside(slots, -2)
    return {
        "coverage": words.coverage(slots),
        "tool calls": words.aside[slots],
        "thread": words.of_threads(slots),
        "length": np.log1p(np.minimum(corpus.field("length", slots), _LONG)),
        "with previous": words.within(slots, [-1]),
        "with neighbours": words.within(slots, NEIGHBOURS),
        "answers": words.own[previous] * replies,
        "follows up": words.own[earlier] * has_earlier,
        "after a long turn": np.log1p(np.minimum(corpus.field("length", previous), _LONG)) * has_previous,
        "no words": corpus.flagged(SILENT, slots),
        "ambient": corpus.flagged(AMBIENT, slots),
    }


def text_signals(turns: Sequence[Turn], query: Query) -> Signals:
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


def overlay_signal(scope: Scope, turns: Sequence[Turn], query: Query) -> Signals:
    if not query.overlays:
        return {}
    analyses = analyses_of(scope.view, (turn.id for turn in turns))
    scores = [analyses[turn.id].overlay_scores if turn.id in analyses else {} for turn in turns]
    return {"overlay": np.array([max(each.get(key, 0) for key in query.overlays) / 10 for each in scores])}
