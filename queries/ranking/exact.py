"""Finds the turns that hold a string of the query word for word, such as an error's message, in tool output too."""

import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from continuity.analysis.text.english import TROUBLE
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms
from continuity.projections.derived.actions import actions_in
from continuity.projections.tables.search import tool_text
from continuity.projections.tables.turns import Turn, turns_at
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.shortlist import Search
from continuity.queries.scope import Scope

_QUOTED = lazy_pattern(r'"([^"]+)"|“([^”]+)”|「([^」]+)」|`([^`]+)`|(?<!\w)\'([^\']+ [^\']+)\'(?!\w)')
_SEPARATORS = str.maketrans(dict.fromkeys(string.punctuation + "‘’“”：，。？！、（）", " "))
_PLAIN_STRETCH = lazy_pattern(r"[^\W_](?:[^\"\\\s]| (?! ))*[^\W_]")  # JSON spells it as it is
_MOST_STRINGS, _MOST_WORDS = 4, 200
_READ, _SCANNED = 24, 4_000  # turns for each string: read in full, and beyond those searched by SQLite
_FEW_THREADS = 4  # a string in more sessions than this is no longer rare
_MOST_OF_IT, _TIE = 0.6, 0.001
_NOT_SAID = 0.5  # a string that a tool only read or wrote, as against one that was said or that a failure printed
_HOLDING = """SELECT position FROM turns WHERE position IN (SELECT value FROM json_each(:among)) AND (
    instr(lower(content), lower(:text)) OR EXISTS (SELECT 1 FROM tool_calls WHERE turn = turns.origin
        AND position <= :position AND result_at <= :time AND since <= :time AND instr(lower(call), lower(:text))))"""


class Holder(NamedTuple):
    strength: float  # from zero to one
    run: str  # the words that it shares with the query, as `spaced` gives them
    is_error: bool


def spaced(text: str) -> str:
    """The form in which strings are compared: case, punctuation and line ends do not count."""
    return f" {' '.join(text.casefold().translate(_SEPARATORS).split())} "


def exact_holders(scope: Scope, search: Search) -> dict[int, Holder]:
    """By slot. The strings are what the query puts in quotes, or else the query itself."""
    text = search.query.text
    quoted = [match[match.lastindex or 0] for match in _QUOTED.finditer(text)][:_MOST_STRINGS]
    wanted = [_String(each, search, quoted=True) for each in quoted if terms(each)]
    holders: dict[int, Holder] = {}
    # An error's message may have quotes of its own.
    for each in [*wanted, _String(text, search, quoted=False)]:
        found = dict(each.holders(scope))
        threads = len(set(search.corpus.field("thread", np.array(list(found), np.intp)).tolist()))
        for slot, holder in found.items():
            strength = holder.strength * min(_FEW_THREADS / threads, 1)
            if slot not in holders or strength > holders[slot].strength:
                holders[slot] = holder._replace(strength=strength)
    return holders


class _String:
    def __init__(self, text: str, search: Search, *, quoted: bool) -> None:
        self._text, self._search, self._quoted = text, search, quoted
        self._words = spaced(text).split()[:_MOST_WORDS]
        self._terms = search.words.worth.keys() & terms(text)
        self._about_trouble = bool(TROUBLE.search(search.query.text))

    def holders(self, scope: Scope) -> Iterator[tuple[int, Holder]]:
        slots = self._candidates(scope)
        positions = self._search.corpus.field("position", slots).tolist()
        turns = turns_at(scope.view, positions) if positions else {}
        found = [(slot, self._held_by(turns[at])) for slot, at in zip(slots.tolist(), positions, strict=True)]
        longest = max((len(holder.run) for _, holder in found if holder), default=0)
        for slot, holder in found:
            if holder and len(holder.run) >= _MOST_OF_IT * longest:
                yield slot, holder._replace(strength=holder.strength * (len(holder.run) / longest) ** 2)

    def _candidates(self, scope: Scope) -> Array:
        corpus = self._search.corpus
        if not (self._quoted or self._about_trouble or len(self._words) > 2):
            return np.zeros(0, np.intp)
        shares = self._search.words.share_held(self._terms)
        # A question about an error has words of its own around the message, which no turn need hold.
        least = _MOST_OF_IT if self._quoted else _MOST_OF_IT / 2 * shares.max() if self._about_trouble else 0.999
        slots = np.flatnonzero((shares >= least) & (shares > 0))
        slots = slots[np.argsort(-shares[slots], kind="stable")[:_SCANNED]] if len(slots) > _SCANNED else slots
        # Of equals, one that has the words from a tool comes first, since that is where an error is printed.
        slots = slots[corpus.best_first(slots, shares[slots] * (1 + _TIE * (self._search.words.aside[slots] > 0)))]
        best, rest = slots[:_READ], slots[_READ:]
        rest = rest[shares[rest] >= shares[best].max(initial=0) * (1 - _TIE)]
        if len(rest) and (stretch := max(_PLAIN_STRETCH.findall(self._text), key=len, default="")):
            positions = corpus.field("position", rest)
            holding = [at for (at,) in scope.view.rows(_HOLDING, among=str(positions.tolist()), text=stretch)]
            return np.concatenate([best, rest[np.isin(positions, holding)][:_READ]])
        return best

    def _held_by(self, turn: Turn) -> Holder | None:
        said, done = self._longest_run(turn.content), self._longest_run("\n".join(map(tool_text, turn.tools)))
        run = max(said, done, key=len)
        if not run:
            return None
        is_whole, count, share = len(run) == len(self._words), len(run), self._share(run)
        needle = _needle(run)
        is_failure = run == done and any(needle in spaced(output) for output in _failed_outputs(turn))
        sounds_wrong = bool(TROUBLE.search(needle))
        if self._quoted:
            if not is_whole and (count < 3 or count < _MOST_OF_IT * len(self._words)):
                return None
            is_error = ((is_failure or count > 1) and self._about_trouble) or (is_failure and count > 2)
            strength = 1.0 if is_error else share
        else:
            is_long = count > 3 and len(terms(needle)) > 1
            is_error = (is_failure and self._about_trouble) or (sounds_wrong and is_long and turn.role == "user")
            is_error = (is_error and (is_long or share >= _MOST_OF_IT)) or (is_whole and (is_failure or sounds_wrong))
            if not is_error and not (is_whole and count > 2):
                return None
            strength = 1.0 if is_long or (is_error and is_whole) else 0.5
        return Holder(strength * (1 if is_failure or run == said else _NOT_SAID), needle, is_error)

    def _longest_run(self, text: str) -> Sequence[str]:
        text, words = spaced(text), self._words
        start = length = 0
        for end in range(1, len(words) + 1):
            if _needle(words[end - length - 1 : end]) in text:
                start, length = end - length - 1, length + 1
        return words[start : start + length]

    def _share(self, run: Sequence[str]) -> float:
        """Of the whole query."""
        worth = self._search.words.worth
        inside = sum(value for term, value in worth.items() if term in self._terms) / (sum(worth.values()) or 1)
        if len(run) == len(self._words):
            return inside
        own = {term: worth.get(term, 0) for term in terms(" ".join(run))}
        return sum(own.values()) / (
            sum(worth.get(term, 0) for term in dict.fromkeys(terms(" ".join(self._words)))) or 1
        )


def _needle(words: Sequence[str]) -> str:
    """Whole words only, but for scripts that have no spaces."""
    text = " ".join(words)
    return f"{' ' * text[0].isascii()}{text}{' ' * text[-1].isascii()}"


def _failed_outputs(turn: Turn) -> Iterator[str]:
    yield from (tool.output for tool in turn.tools if tool.error and tool.output)
    yield from (action.output for action in actions_in(turn) if action.failed and action.output)
