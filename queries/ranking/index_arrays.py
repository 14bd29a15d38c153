"""Loads the search index's records into NumPy arrays, which the process keeps and extends as the log grows."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from continuity.projections.tables.search import (
    AMBIENT,
    CORRECTS,
    EXTENDS,
    MISSED,
    RECORD_FIELDS,
    RESULT,
    SILENT,
    WITHDRAWN,
)
from continuity.projections.tables.search_lists import BLOCK_DOCUMENTS, SPAN_EVENTS, block_of, read_records
from continuity.projections.view import END_OF_TIME, View

Array = NDArray[Any]


class Columns:
    """One of the index's lists, as an array for each field."""

    def __init__(self, name: str, fields: Mapping[str, str]) -> None:
        self._name = name
        self._record = np.dtype(list(fields.items()))
        self._storage = {field: np.zeros(0, code) for field, code in fields.items()}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, field: str) -> Array:
        return self._storage[field][: self._count]

    def extend(self, view: View) -> Array:
        """Read the records that were added since the last call, and return their indexes."""
        first = int(self["position"][-1]) + 1 if self._count else 0
        records = np.frombuffer(read_records(view.db, self._name, first), self._record)
        records = records[np.searchsorted(records["position"], first) :]
        start, end = self._count, self._count + len(records)
        for field, column in self._storage.items():
            if end > len(column):
                self._storage[field] = np.empty((end + end // 4, *column.shape[1:]), column.dtype)
                self._storage[field][:start] = column[:start]
            self._storage[field][start:end] = records[field]
        self._count = end
        return np.arange(start, end)

    def visible(self, view: View) -> Array:
        return (self["position"] <= view.position) & (self["time"] <= view.time)


class IndexArrays(Columns):
    """Every document that a corpus has ever held, whatever its project and its time."""

    def __init__(self, corpus: str) -> None:
        super().__init__(corpus, RECORD_FIELDS)
        self.origin: Array = np.zeros(0, np.int64)  # the first version of each document
        self.replaced_at: Array = np.zeros(0, np.int64)
        self._replaced_time: Array = np.zeros(0, np.int64)
        self._corrected_at: Array = np.zeros(0, np.int64)
        self.order: Array = np.zeros(0, np.int64)  # the documents, lane by lane and in sequence
        self.lane: Array = np.zeros(0, np.int64)
        self.blocks: dict[int, int] = {}  # the first document of each block of postings

    @classmethod
    def of(cls, view: View, corpus: str) -> "IndexArrays":
        arrays: IndexArrays = view.cache.pop(f"arrays {corpus}", None) or cls(corpus)
        if len(added := arrays.extend(view)):
            arrays._take_in(added)
        view.cache[f"arrays {corpus}"] = arrays  # only now, so that an interruption leaves none half extended
        return arrays

    def visible(self, view: View) -> Array:
        visible: Array = super().visible(view) & (self._corrected_at > view.position)
        return visible

    def standing(self, view: View) -> Array:
        return self.visible(view) & ((self.replaced_at > view.position) | (self._replaced_time > view.time))

    def first_with(self, keys: Array) -> Array:
        """The first document that has each key, or -1."""
        holders = np.flatnonzero(np.isin(self["key"], keys))
        known, first = np.unique(self["key"][holders], return_index=True)
        if not len(known):
            return np.full(len(keys), -1)
        places = np.searchsorted(known, keys).clip(max=len(known) - 1)
        return np.where(known[places] == keys, holders[first[places]], -1)

    def _take_in(self, added: Array) -> None:
        starts = np.searchsorted(self["position"], np.arange(0, self["position"][-1] + SPAN_EVENTS + 1, SPAN_EVENTS))
        self.blocks = {
            block_of(span, first - start): first
            for span, (start, end) in enumerate(pairwise(starts.tolist()))
            for first in range(start, end, BLOCK_DOCUMENTS)
        }
        self.origin = np.concatenate([self.origin, added])
        self.replaced_at = np.concatenate([self.replaced_at, np.full(len(added), END_OF_TIME)])
        self._replaced_time = np.concatenate([self._replaced_time, np.zeros(len(added), np.int64)])
        self._corrected_at = np.concatenate([self._corrected_at, np.full(len(added), END_OF_TIME)])
        if len(versions := added[self["flags"][added] & EXTENDS > 0]):
            self._link(versions)
        # Bare tool calls get a lane beside their thread's, so that what was said before and after them is adjacent.
        self.lane = 2 * self["thread"].astype(np.int64) + (self["flags"] & SILENT > 0)
        nearly_sorted = np.concatenate([self.order, added])
        self.order = nearly_sorted[np.argsort((self.lane << 32 | self.origin)[nearly_sorted], kind="stable")]
        if len(missed := np.flatnonzero(self["flags"] & MISSED)):
            places = np.flatnonzero(np.isin(self["thread"], self["thread"][missed], kind="table")[self.order])
            moved = self.order[places]
            self.order[places] = moved[np.lexsort((self.origin[moved], self["dated"][moved], self.lane[moved]))]

    def _link(self, versions: Array) -> None:
        """Tie later versions and results of turns to their first, and note when each version gave way to the next."""
        origins = self.origin[versions] = self.first_with(self["key"][versions])
        self._follow_readings(origins)
        is_result = self["flags"] & RESULT > 0
        self.replaced_at[is_result] = 0  # a result never stands by itself
        chain = np.flatnonzero(np.isin(self.origin, origins) & ~is_result)
        chain = chain[np.argsort(self.origin[chain], kind="stable")]
        followed = self.origin[chain[:-1]] == self.origin[chain[1:]]
        earlier, later = chain[:-1][followed], chain[1:][followed]
        self.replaced_at[earlier], self._replaced_time[earlier] = self["position"][later], self["time"][later]
        orphans = versions[self["flags"][origins] & EXTENDS > 0]  # their first version has been erased
        self.replaced_at[orphans] = self._replaced_time[orphans] = 0

    def _follow_readings(self, origins: Array) -> None:
        """A turn's first version and each correction begin a reading, which later parts follow until the next."""
        parts = np.flatnonzero(np.isin(self.origin, origins))
        parts = parts[np.argsort(self.origin[parts], kind="stable")]
        begins = (self.origin[parts] == parts) | (self["flags"][parts] & CORRECTS > 0)
        starts, reading = parts[begins], np.cumsum(begins) - 1
        for field in ("thread", "voice"):
            self[field][parts] = self[field][starts[reading]]
        self["flags"][parts] |= self["flags"][starts[reading]] & (AMBIENT | WITHDRAWN)
        is_corrected = self.origin[starts[:-1]] == self.origin[starts[1:]]
        ends = np.append(np.where(is_corrected, self["position"][starts[1:]], END_OF_TIME), END_OF_TIME)
        self._corrected_at[parts] = np.where(self["flags"][parts] & WITHDRAWN, 0, ends[reading])
