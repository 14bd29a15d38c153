"""Takes a path in a query as a key: finds the turns that changed that file, and those that say why."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms
from continuity.projections.derived.actions import actions_in
from continuity.projections.tables.search import AMBIENT, SILENT
from continuity.projections.tables.turns import Turn, turns_at
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.shortlist import Search
from continuity.queries.scope import Scope

# A name with an extension or a folder, or one like Makefile.
_PATH = lazy_pattern(r"[\w@+.\\/-]*(?:\.[A-Za-z]\w*|[\\/][\w@+-]+|(?<=[a-z])file)(?![\w-])", re.ASCII)
_COMMIT = lazy_pattern(r"\bgit\b[^\n;&|]* commit\b")
_MOST_PATHS, _READ, _MOST_CHANGES = 3, 200, 30
_SAME_REQUEST, _LATER_REQUEST = 0.6, 0.85  # a change's worth, where the thread's first change to the file has one
_REACH, _FADE = 6, 0.8  # in turns that have words, before a change
_REPORT, _BEFORE_THE_REQUEST = 0.8, 0.6
_ASSENT = 4  # terms; so short a request leaves the reason to the proposal before it
_COMMIT_REACH = 15  # turns
_WHOLE_SHARE = 0.6  # a path that is this much of a query is all that it is about


class Bearing(NamedTuple):
    """How a turn bears on a change to the file."""

    strength: float  # from zero to one
    deed: str = ""  # what its tools did about it


def path_bearings(scope: Scope, search: Search) -> dict[int, Bearing]:
    """By slot: each change, the words that led up to it, its request, and the report and the commit after it."""
    paths = list(dict.fromkeys(_PATH.findall(search.query.text[:1000])))[:_MOST_PATHS]
    changes = {slot: file for path in paths for slot, file in _changes(scope, search, path)}
    if not changes:
        return {}
    corpus, worth = search.corpus, search.words.worth
    share = sum(worth.get(term, 0) for term in dict.fromkeys(terms(" ".join(paths)))) / sum(worth.values())
    people = [voice for (voice,) in scope.view.rows("SELECT DISTINCT id FROM search_voices WHERE role = 'user'")]
    may_commit = search.words.beside_text("commit")
    strengths, deeds = defaultdict[int, float](float), {slot: f"(edited) {file}" for slot, file in changes.items()}
    for number in np.unique(corpus.field("thread", np.array(list(changes)))).tolist():
        thread = _Thread(corpus, number, people)
        for place, weight in thread.weighed(changes):
            around = list(thread.around(place))
            later = thread.slots[place : place + _COMMIT_REACH]
            for slot, command in _first_commit(scope, corpus, later[np.isin(later, may_commit)]):
                around.append((slot, _REPORT))
                deeds.setdefault(slot, command)
            for slot, strength in around:
                strengths[slot] = max(strengths[slot], weight * strength * min(share / _WHOLE_SHARE, 1))
    return {slot: Bearing(strength, deeds.get(slot, "")) for slot, strength in strengths.items()}


class _Thread:
    """Its turns in order, with or without words. A place is an index into them."""

    def __init__(self, corpus: Corpus, number: int, people: Sequence[int]) -> None:
        slots = np.flatnonzero(corpus.column("thread") == number)
        self.slots = slots = slots[np.argsort(corpus.arrays.origin[corpus.documents[slots]])]
        self._spoken = np.flatnonzero(~corpus.flagged(SILENT | AMBIENT, slots))
        self._prompts = np.flatnonzero(np.isin(corpus.field("voice", slots), people))
        self._lengths = corpus.field("length", slots)

    def weighed(self, changes: dict[int, str]) -> Iterator[tuple[int, float]]:
        """The place of each change. A file's first change has the most to say of why it is there."""
        last = None
        for place in np.flatnonzero(np.isin(self.slots, list(changes))).tolist():
            request = int(np.searchsorted(self._prompts, place))
            yield place, 1.0 if last is None else _SAME_REQUEST if request == last else _LATER_REQUEST
            last = request

    def around(self, place: int) -> Iterator[tuple[int, float]]:
        before, after = self._spoken[self._spoken < place], self._spoken[self._spoken > place]
        near = [(place, 1.0), *((each, _FADE**step) for step, each in enumerate(before[::-1][:_REACH]))]
        for request in self._prompts[self._prompts < place][-1:]:
            proposal = 1.0 if self._lengths[request] <= _ASSENT else _BEFORE_THE_REQUEST
            near += [(request, 1.0), *((each, proposal) for each in before[before < request][-1:])]
        end = self._prompts[self._prompts > place].min(initial=len(self.slots))
        reports = after[after < end]
        near += [(each, _REPORT) for each in (*reports[:1], *reports[-1:])]
        return ((int(self.slots[each]), strength) for each, strength in near)


def _changes(scope: Scope, search: Search, path: str) -> list[tuple[int, str]]:
    """The slots that changed a file whose path ends so, or else with the same last folder and name."""
    parts = _parts(path)
    name = terms(parts[-1]) if parts else []
    if not name:
        return []
    corpus = search.corpus
    slots = search.words.beside_text(name[0])
    slots = slots[corpus.best_first(slots, search.words.of_threads(slots))][:_READ]
    changed = [
        (slot, file)
        for slot, turn in _turns(scope, corpus, slots)
        for action in actions_in(turn)
        for file in action.files
    ]
    for ending in (parts, parts[-2:]):
        if found := [(slot, file) for slot, file in changed if _parts(file)[-len(ending) :] == ending]:
            return [(slot, _shown(file, len(ending))) for slot, file in found[:_MOST_CHANGES]]
    return []


def _first_commit(scope: Scope, corpus: Corpus, slots: Array) -> list[tuple[int, str]]:
    commits = (
        (slot, action.command)
        for slot, turn in _turns(scope, corpus, slots)
        for action in actions_in(turn)
        if action.command and not (action.failed or action.rejected) and _COMMIT.search(action.command)
    )
    return [(slot, f"(ran) {command[_start(command) :]}") for slot, command in commits][:1]


def _start(command: str) -> int:
    match = _COMMIT.search(command)
    return match.start() if match else 0


def _turns(scope: Scope, corpus: Corpus, slots: Array) -> list[tuple[int, Turn]]:
    positions = corpus.field("position", slots).tolist()
    turns = turns_at(scope.view, positions) if positions else {}
    return [(slot, turns[position]) for slot, position in zip(slots.tolist(), positions, strict=True)]


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[\\/]", path.casefold()) if part.strip(".")]


def _shown(file: str, parts: int) -> str:
    return "/".join(re.split(r"[\\/]", file)[-max(parts, 3) :])
