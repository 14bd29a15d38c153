"""Scores documents by how near their vectors are to the query's. Vectors of other models are left out."""

from typing import NamedTuple

import numpy as np

from continuity.analysis.models.vectors import numbers_in, to_blob, unit
from continuity.events.errors import ContinuityError
from continuity.projections.tables.search_lists import TURNS
from continuity.projections.tables.search_sketches import SKETCH_FIELDS, list_name, sketch
from continuity.projections.view import View
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.index_arrays import Array, Columns, IndexArrays
from continuity.queries.ranking.query import QueryVector
from continuity.queries.scope import Scope

_SAMPLE = 150  # documents that stand for what the whole corpus has in common
_SHRINKAGE = 10  # a handful of documents say little about that
# A document that shares no word with the query needs both of these to count as a match.
_LEAST_COSINE, _LEAST_CLOSENESS = 0.3, 0.22


class Nearness(NamedTuple):
    """Of one document."""

    passages: Array  # the closeness of each: its cosine with the query, once what the corpus has in common is taken out
    best: float
    mean: float
    convincing: bool


class _Sketches(Columns):
    def __init__(self, name: str, width: int) -> None:
        self.words = [f"bits{index}" for index in range(-(-width // 64))]
        super().__init__(name, SKETCH_FIELDS | dict.fromkeys(self.words, "Q"))
        self.origin: Array = np.zeros(0, np.int64)  # the document that each belongs to, or -1

    @classmethod
    def of(cls, view: View, arrays: IndexArrays, name: str, width: int) -> "_Sketches":
        sketches: _Sketches = view.cache.pop(f"sketches {name}", None) or cls(name, width)
        if len(added := sketches.extend(view)):
            first = arrays.first_with(sketches["key"][added])
            origins = np.where(first < 0, -1, first + sketches["offset"][added])
            sketches.origin = np.concatenate([sketches.origin, origins])
        view.cache[f"sketches {name}"] = sketches
        return sketches


class Space:
    """The vectors that one model has given to a corpus."""

    def __init__(self, view: View, corpus: Corpus, model: str, width: int) -> None:
        self._db = view.db
        self._corpus = corpus
        self._width = width
        self._sketches = sketches = _Sketches.of(view, corpus.arrays, list_name(corpus.name, width, model), width)
        slot_of_origin = np.full(len(corpus.arrays) + 1, -1)  # the last place answers for an origin of -1
        slot_of_origin[corpus.arrays.origin[corpus.documents]] = np.arange(len(corpus))
        slots = slot_of_origin[sketches.origin]
        self._rows = np.flatnonzero(sketches.visible(view) & (slots >= 0))
        self._slots = slots[self._rows]
        self.events = np.zeros(len(corpus), np.int64)  # by slot, the position of its latest vectors, or zero
        np.maximum.at(self.events, self._slots, sketches["position"][self._rows])
        self._centre = self._find_centre()

    @classmethod
    def of(cls, view: View, corpus: Corpus, model: str, width: int) -> "Space":
        if (key := f"space {width} {model}") not in corpus.memo:
            corpus.memo[key] = cls(view, corpus, model, width)
        space: Space = corpus.memo[key]
        space._db = view.db
        return space

    def estimates(self, query: QueryVector) -> Array:
        """By slot, about the cosine of its nearest passage; -1 where it has no vector."""
        sketches = self._sketches
        differing = np.zeros(len(sketches), np.uint16)
        for word, bits in zip(sketches.words, np.frombuffer(sketch(to_blob(query.values)), np.uint64), strict=True):
            differing += np.bitwise_count(sketches[word] ^ bits)
        fewest = np.full(len(self._corpus), self._width, np.uint16)
        np.minimum.at(fewest, self._slots, differing[self._rows])
        return np.cos(np.linspace(0, np.pi, self._width + 1), dtype=np.float32).take(fewest)

    def nearness(self, query: QueryVector, slots: Array) -> list[Nearness | None]:
        embedded = slots[self.events[slots] > 0]
        if not len(embedded):
            return [None] * len(slots)
        rows, starts = self._vectors(embedded)
        wanted = unit(query.values)
        cosines = (rows * wanted).sum(axis=1)
        closeness = query.trust * (unit(rows - self._centre) * unit(wanted - self._centre)).sum(axis=1)
        convincing = np.logical_or.reduceat((cosines >= _LEAST_COSINE) & (closeness >= _LEAST_CLOSENESS), starts)
        ends = [*starts[1:].tolist(), len(rows)]
        passages = (closeness[start:end] for start, end in zip(starts.tolist(), ends, strict=True))
        best, mean = np.maximum.reduceat(closeness, starts), np.add.reduceat(closeness, starts) / (ends - starts)
        nearness = map(Nearness, passages, best.tolist(), mean.tolist(), convincing.tolist())
        found = dict(zip(embedded.tolist(), nearness, strict=True))
        return [found.get(slot) for slot in slots.tolist()]

    def _find_centre(self) -> Array:
        embedded = np.flatnonzero(self.events)
        if not len(embedded):
            return np.zeros(self._width, np.float32)
        rows, _ = self._vectors(embedded[:: -(-len(embedded) // _SAMPLE)])
        centre: Array = rows.sum(axis=0) / np.float32(len(rows) + _SHRINKAGE)
        return centre

    def _vectors(self, slots: Array) -> tuple[Array, Array]:
        """The unit vectors of those documents' passages in one matrix, and the row at which each document starts."""
        columns = [self.events[slots].tolist()]
        sql = "SELECT given, vectors FROM turn_vectors WHERE position = ?"
        if self._corpus.name != TURNS:
            columns.append(self._corpus.field("ordinal", slots).tolist())
            sql = "SELECT FALSE, vectors FROM section_vectors WHERE position = ? AND ordinal = ?"
        stored = (self._db.execute(sql, key).fetchone() for key in zip(*columns, strict=True))
        numbers = [numbers_in(blob, is_small=not given) for given, blob in stored]
        starts = np.cumsum([0, *(len(each) // self._width for each in numbers[:-1])])
        return unit(np.concatenate(numbers, dtype=np.float32).reshape(-1, self._width)), starts


def model_of_width(scope: Scope, width: int, named: str | None, usual: str) -> str | None:
    """Which model a caller's vector is from. None where no turn in the scope has a vector at all."""
    corpus = Corpus.of(scope, TURNS)
    lists = scope.view.rows(
        "SELECT DISTINCT name FROM search_lists WHERE name LIKE :turns ORDER BY 1", turns=f"{TURNS} %"
    )
    stored = [(model, int(size)) for _, size, model in (name.split(" ", 2) for (name,) in lists)]
    widths = {model: size for model, size in stored if Space.of(scope.view, corpus, model, size).events.any()}
    fitting = [model for model in widths if widths[model] == width and named in (None, model)]
    chosen = [usual] if usual in fitting else fitting
    if widths and len(chosen) != 1:
        known = ", ".join(f"{model} ({size})" for model, size in widths.items())
        raise ContinuityError(
            f"embedding: {width} numbers fit {'several' if chosen else 'none'} of the turns' models, {known}; "
            "pass a vector from one of them, and name it with embedding_model"
        )
    return chosen[0] if chosen else None
