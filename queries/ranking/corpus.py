"""The turns or sections that one query may see, called its documents.

Every statistic of a ranking comes from these alone, so that other projects and later events cannot affect it.
"""

from functools import cached_property
from typing import Any

import numpy as np

from continuity.projections.tables.search import AMBIENT, SILENT
from continuity.projections.tables.search_lists import SECTIONS
from continuity.queries.ranking.index_arrays import Array, IndexArrays
from continuity.queries.scope import Scope

# Says `block IN (every block)`, which lets SQLite seek a term in each block and scan none.
_POSTINGS = """SELECT term, block, offsets FROM search_postings
    WHERE corpus = :corpus AND block IN (SELECT value FROM json_each(:blocks)) AND {}"""
_NOWHERE = np.zeros(0, np.intp), np.zeros(0, np.intp)


class Corpus:
    """Documents are numbered by slot. Slots run thread by thread, so that neighbours in a thread are adjacent."""

    def __init__(self, scope: Scope, name: str, arrays: IndexArrays) -> None:
        self.name = name
        self.arrays = arrays
        self.documents = arrays.order[_standing(scope, name, arrays)[arrays.order]]
        self.slot_of = np.full(len(arrays), -1, np.int32)
        self.slot_of[self.documents] = np.arange(len(self), dtype=np.int32)
        # The terms of a turn's calls and results come from all its documents that had arrived by this moment.
        slot_of_origin = np.full(len(arrays), -1, np.int32)
        slot_of_origin[arrays.origin[self.documents]] = self.slot_of[self.documents]
        self._aside_slot_of = np.where(arrays.visible(scope.view), slot_of_origin[arrays.origin], -1)
        opens_thread = np.diff(arrays.lane[self.documents], prepend=-1) != 0
        self.thread_starts = np.flatnonzero(opens_thread)
        self.thread = np.cumsum(opens_thread, dtype=np.int32) - 1
        self.memo: dict[str, Any] = {}  # for what others work out from this corpus alone
        self._columns: dict[str, Array] = {}
        self._view = scope.view

    @classmethod
    def of(cls, scope: Scope, name: str) -> "Corpus":
        view = scope.view
        arrays = IndexArrays.of(view, name)
        selection = (view.position, view.time, view.hidden, scope.projects, scope.families, len(arrays))
        last_selection, last = view.cache.get(f"corpus {name}", (None, None))
        corpus: Corpus = last if last_selection == selection else cls(scope, name, arrays)
        corpus._view = view
        view.cache[f"corpus {name}"] = selection, corpus
        return corpus

    def __len__(self) -> int:
        return len(self.documents)

    def column(self, field: str) -> Array:
        if field not in self._columns:
            self._columns[field] = self.arrays[field][self.documents]
        return self._columns[field]

    def field(self, field: str, slots: Array) -> Array:
        found: Array = self.arrays[field][self.documents[slots]]
        return found

    def flagged(self, flag: int, slots: Array) -> Array:
        return self.field("flags", slots) & flag > 0

    @cached_property
    def digests(self) -> Array:
        """By slot, equal for equal texts. A bare tool call is told by its results too."""
        digests = self.column("digest").copy()
        parts = np.flatnonzero(self._aside_slot_of > self.slot_of)
        parts = parts[self.flagged(SILENT, self._aside_slot_of[parts])]
        np.add.at(digests, self._aside_slot_of[parts], self.arrays["digest"][parts])
        return digests

    @cached_property
    def spoken(self) -> int:
        """How many documents have words of their own."""
        return len(self) - int(np.count_nonzero(self.column("flags") & SILENT))

    @cached_property
    def is_quiet(self) -> Array:
        """By slot, whether it is a bare tool call, or from no party to the conversation."""
        quiet: Array = self.column("flags") & (SILENT | AMBIENT) > 0
        return quiet

    @cached_property
    def voices(self) -> set[int]:
        return set(np.unique(self.column("voice")).tolist())

    @cached_property
    def mean_length(self) -> float:
        return max(int(self.column("length").sum()) / max(self.spoken, 1), 1)

    def beside(self, slots: Array, step: int | Array) -> tuple[Array, Array]:
        """The slots so many steps on, and whether each is in the same thread."""
        moved: Array = (slots + step) % len(self)
        return moved, (moved == slots + step) & (self.thread[moved] == self.thread[slots])

    def best_first(self, slots: Array, scores: Array) -> Array:
        """The order of those slots by score. Of equals, the later comes first."""
        return np.lexsort((-self.documents[slots], -self.field("dated", slots), -scores))

    def postings(self, condition: str, **values: object) -> list[tuple[str, int, bytes]]:
        blocks = list(self.arrays.blocks)
        return self._view.rows(_POSTINGS.format(condition), corpus=self.name, blocks=str(blocks), **values)

    def occurrences(self, postings: list[tuple[str, int, bytes]], *, aside: bool = False) -> tuple[Array, Array]:
        """The slots that those postings name, and how often each is named."""
        if not postings:
            return _NOWHERE
        _, blocks, offsets = zip(*postings, strict=True)
        starts = np.repeat([self.arrays.blocks[block] for block in blocks], [len(each) // 2 for each in offsets])
        slots = (self._aside_slot_of if aside else self.slot_of)[starts + np.frombuffer(b"".join(offsets), np.uint16)]
        slots = np.sort(slots[slots >= 0])
        firsts = np.flatnonzero(np.concatenate([[True], slots[1:] != slots[:-1], [True]]))
        return (slots[firsts[:-1]].astype(np.intp), firsts[1:] - firsts[:-1]) if len(slots) else _NOWHERE


def _standing(scope: Scope, name: str, arrays: IndexArrays) -> Array:
    view = scope.view
    standing = arrays.standing(view)
    if scope.projects is not None or scope.families is not None or any(view.hidden):
        where = scope.where_handoffs if name == SECTIONS else scope.where
        threads = view.value(f"SELECT group_concat(id) FROM search_threads WHERE {where}", **scope.values)
        standing &= np.isin(arrays["thread"], np.fromstring(threads or "", np.int32, sep=","), kind="table")
    if view.hidden.unranked:
        standing &= ~np.isin(arrays["position"], list(view.hidden.unranked))
    if name == SECTIONS:
        outdated = view.rows("SELECT position FROM handoffs WHERE replaced_at <= :position AND replaced_time <= :time")
        standing &= ~np.isin(arrays["position"], outdated)
    return standing
