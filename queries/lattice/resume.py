"""A session's lattice and the turn analyses rebuilt from it, with no model call."""

from collections import defaultdict
from typing import Literal

from pydantic import ConfigDict, Field

from continuity.analysis.scoring.recap_budget import ROUTINE_BELOW
from continuity.analysis.text.cleaning import clean
from continuity.events.errors import NotFoundError
from continuity.events.types import EdgeType, Model, Role
from continuity.projections.files.lattice_graph import Graph
from continuity.projections.tables.analyses import pending_among
from continuity.projections.view import VISIBLE
from continuity.queries.lattice.compaction import tokens_in_context
from continuity.queries.scope import Scope
from continuity.queries.segments import active_segment, latest_segment_of_session, lattice_within, segments_in


class _ScoredTurn(Model):
    turn_id: str
    role: Role
    content: str
    timestamp: int  # epoch milliseconds, as in the file
    embedding: list[float]  # empty until the turn has a vector
    novelty: float
    importance_score: int | float  # 0 until the turn has scores
    is_paradigm_shift: bool
    semantic_tags: list[str]
    overlay_scores: dict[str, int | float]


class LatticeNode(_ScoredTurn):
    id: str
    type: Literal["conversation_turn"]
    embedding_model: str | None = None  # where it is not the lattice's


class LatticeEdge(Model):
    model_config = ConfigDict(serialize_by_alias=True)

    from_: str = Field(alias="from")
    to: str
    type: EdgeType
    weight: float


class LatticeMetadata(Model):
    session_id: str
    created_at: int
    original_turn_count: int
    compressed_turn_count: int
    compression_ratio: float
    embedding_model: str | None = None


class Lattice(Model):
    nodes: list[LatticeNode]
    edges: list[LatticeEdge]
    metadata: LatticeMetadata


class TurnAnalysis(_ScoredTurn):
    is_routine: bool
    references: list[str]


class Resumed(Model):
    family_key: str
    segment_key: str
    lattice: Lattice
    analyses: list[TurnAnalysis]
    pending: int
    tokens: int  # since the last compaction, its recap included
    compaction_due: bool


def resume(scope: Scope, session_id: str, compact_at_tokens: int) -> Resumed:
    session_id = scope.names.whole_id(clean(str(session_id)))
    segment, family = segment_named(scope, session_id)
    graph = graph_named(scope, session_id, segment)
    nodes = [LatticeNode(**graph.node_fields(node, embedding=True)) for node in graph.nodes]
    edges = [LatticeEdge(**fields) for fields in graph.edges()]
    metadata = LatticeMetadata(**graph.metadata(graph.session_id if nodes else session_id))
    references = defaultdict(list)
    for edge in edges:
        if edge.type == "conversation_reference":
            references[edge.from_].append(edge.to)
    tokens = tokens_in_context(graph)
    return Resumed(
        family_key=family,
        segment_key=segment,
        lattice=Lattice(nodes=nodes, edges=edges, metadata=metadata),
        analyses=[
            TurnAnalysis(**vars(node), is_routine=node.importance_score < ROUTINE_BELOW, references=references[node.id])
            for node in nodes
        ],
        pending=len(pending_among(scope.view, (node.turn for node in graph.nodes))),
        tokens=tokens,
        compaction_due=tokens >= compact_at_tokens,
    )


def graph_named(scope: Scope, name: str, segment: str) -> Graph:
    """The lattice that the segment is part of, but for a segment's own key, which means that segment alone."""
    return Graph(scope.view, [segment] if name == segment else lattice_within(scope, segment))


def segment_named(scope: Scope, name: str) -> tuple[str, str]:
    """The segment, and its family, for a runtime session's id, else a family's key, else the segment's own key."""
    name = clean(str(name))
    latest = latest_segment_of_session(scope, name)
    segment = latest[0] if latest else active_segment(scope, name) or name
    within = f"SELECT family FROM segments WHERE segment = :key AND {segments_in(scope)} AND {VISIBLE}"
    if family := scope.view.value(within, key=segment, **scope.values):
        return segment, scope.names.family(family)
    remedy = scope.names.remedy_for_prefix(name) or "`continuity segments` lists them"
    raise NotFoundError(f"there is no session {name!r:.80} at this moment; {remedy}")
