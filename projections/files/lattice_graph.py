"""A lattice: its segments' turns as nodes, the edges between them, and its figures."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.events.types import Compression, EdgeType
from continuity.projections.tables.analyses import Analysis, TurnVectors, analyses_of, vectors_of
from continuity.projections.tables.turns import Turn, turns_where
from continuity.projections.view import VISIBLE, View

if TYPE_CHECKING:
    from continuity.analysis.models.vectors import Vectors

Fields = dict[str, Any]

SIGMA_MODEL = "sigma-"  # and the width: the name for vectors from a file that does not say what made them

IN_LATTICE = "segment IN (SELECT value FROM json_each(:keys))"

_TEMPORAL_WEIGHT = 0.5
_DECIMALS = 3  # of a model's vector, whose length is one. More would be most of the home's size
_UNSCORED = Analysis(False, 0, 0, False, {overlay.key: 0 for overlay in OVERLAYS}, [], [], [])


class Node(NamedTuple):
    turn: Turn
    analysis: Analysis
    vectors: TurnVectors | None

    @property
    def has_scores(self) -> bool:
        return self.analysis is not _UNSCORED

    @property
    def embedding(self) -> "Vectors | list[float]":
        if self.vectors is None:
            return []
        from continuity.analysis.models.vectors import whole_vector

        vector = whole_vector(self.vectors.rows)
        return vector if self.vectors.given else vector.round(_DECIMALS) + 0  # the sum turns -0.0 into 0.0


class Compaction(NamedTuple):
    position: int
    time: int
    compression: Compression
    summary: str | None


class Edge(NamedTuple):
    start: str  # each end is a `Turn.turn_id`
    end: str
    type: EdgeType
    weight: float


def edges_of(turns: Iterable[tuple[Turn, Analysis | None]]) -> Iterator[Edge]:
    """The edges of these turns, which come in order. One end of an edge may be a turn that is not among them.

    An imported turn has the edges that it came with. Any other also follows the turn before it in its thread.
    """
    previous: dict[str | None, str] = {}
    for turn, analysis in turns:
        if turn.agent in previous and not (analysis and analysis.imported):
            yield Edge(previous[turn.agent], turn.turn_id, "temporal", _TEMPORAL_WEIGHT)
        previous[turn.agent] = turn.turn_id
        for kind, direction, other, weight in analysis.links if analysis else ():
            start, end = (other, turn.turn_id) if direction == "from" else (turn.turn_id, other)
            yield Edge(start, end, kind, weight)


class Graph:
    def __init__(self, view: View, segments: Sequence[str]) -> None:
        """`segments` come in the order that they opened."""
        self.view = view
        self.segments = segments
        self.keys = orjson.dumps(list(segments)).decode()  # to bind with `IN_LATTICE`
        turns = [turn for key in segments for turn in turns_where(view, "segment = :segment", segment=key)]
        ids = [turn.id for turn in turns]
        analyses, vectors = analyses_of(view, ids), vectors_of(view, ids)
        self.nodes = [Node(turn, analyses.get(turn.id, _UNSCORED), vectors.get(turn.id)) for turn in turns]

    @cached_property
    def compaction(self) -> Compaction | None:
        """The latest that has figures."""
        rows = self.view.rows(
            f"""SELECT position, time, figures, summary
                FROM compressions JOIN compactions USING (position, time, segment)
                WHERE {IN_LATTICE} AND {VISIBLE} ORDER BY position DESC LIMIT 1""",
            keys=self.keys,
        )
        for position, time, figures, summary in rows:
            return Compaction(position, time, Compression.model_validate_json(figures), summary)
        return None

    @cached_property
    def model(self) -> str | None:
        return next((node.vectors.model for node in reversed(self.nodes) if node.vectors), None)

    @property
    def session_id(self) -> str:
        return self.nodes[0].turn.session

    def node_fields(self, node: Node, *, embedding: bool) -> Fields:
        turn, analysis = node.turn, node.analysis
        fields: Fields = {
            "id": turn.turn_id,
            "type": "conversation_turn",
            "turn_id": turn.turn_id,
            "role": turn.role,
            "content": turn.content,
            "timestamp": turn.time,
            "novelty": analysis.novelty,
            "importance_score": analysis.importance,
            "is_paradigm_shift": analysis.is_paradigm_shift,
            "semantic_tags": analysis.tags,
            "overlay_scores": analysis.overlay_scores,
        }
        if embedding:
            fields["embedding"] = node.embedding
        if node.vectors and node.vectors.model != self.model:
            fields["embedding_model"] = node.vectors.model
        return fields

    def edges(self) -> Iterator[Fields]:
        present = {node.turn.turn_id for node in self.nodes}
        for start, end, kind, weight in edges_of((node.turn, node.analysis) for node in self.nodes):
            if start in present and end in present:
                yield {"from": start, "to": end, "type": kind, "weight": weight}

    def metadata(self, session_id: str) -> Fields:
        count, compaction = len(self.nodes), self.compaction
        whole = Compression(original_turn_count=count, compressed_turn_count=count, compression_ratio=1)
        fields = {
            "session_id": session_id,
            "created_at": compaction.time if compaction else self.nodes[-1].turn.time if count else self.opened_at,
            **(compaction.compression if compaction else whole).model_dump(exclude={"kept"}),
        }
        named = self.model and not self.model.startswith(SIGMA_MODEL)
        return fields | {"embedding_model": self.model} if named else fields

    @property
    def opened_at(self) -> int:
        return int(self.view.value("SELECT opened_at FROM segments WHERE segment = :key", key=self.segments[0]))
