"""Counts the tokens that a lattice takes up, and plans which of its turns a recap within a budget keeps."""

from typing import NamedTuple

from continuity.analysis.scoring.recap_budget import Candidate, allot
from continuity.analysis.text.tokens import count_tokens
from continuity.events.errors import ContinuityError
from continuity.events.types import Compression
from continuity.projections.files.lattice_graph import IN_LATTICE, Graph, Node
from continuity.projections.files.recap import HEADING_TOKENS, Entry, recap_lines
from continuity.projections.tables.analyses import gist_of
from continuity.projections.tables.turns import CURRENT, MAIN_THREAD, NOT_ABANDONED
from continuity.projections.view import VISIBLE
from continuity.queries.wording import Notice, inert, wrapped

SMALLEST_BUDGET = HEADING_TOKENS + 10

_ESSENTIAL, _ORDINARY, _ROUTINE = 11, 4, 1


class Plan(NamedTuple):
    compression: Compression
    last_turn: str
    text: str


def tokens_in_context(graph: Graph) -> int:
    """The last compaction's recap or summary, and the turns since with their tool calls and results."""
    latest = graph.view.rows(
        f"SELECT position, summary FROM compactions WHERE {IN_LATTICE} AND {VISIBLE} ORDER BY position DESC LIMIT 1",
        keys=graph.keys,
    )
    position, summary = latest[0] if latest else (0, None)
    own = graph.compaction
    recap = sum(own.compression.kept.values()) if own and own.position == position else 0
    since = (node.turn for node in _on_the_path(graph) if node.turn.origin > position)
    return (
        recap
        + count_tokens(summary or "")
        + sum(count_tokens(turn.content + (turn.tools_json or "")) for turn in since)
    )


def plan_compression(graph: Graph, budget: int) -> Plan:
    """Every compression starts from all of the lattice's turns, so a second never summarises a summary."""
    nodes = _on_the_path(graph)
    if not nodes:
        raise ContinuityError(f"the segment {graph.segments[-1]} has no turns to compact")
    entries = {node.turn.id: Entry(node.turn, inert) for node in nodes if gist_of(node.turn)}
    prompts = [node.turn.id for node in nodes if node.turn.role == "user"]
    telling = [turn for turn, entry in entries.items() if entry.is_telling]
    least = dict.fromkeys(telling, _ORDINARY) | dict.fromkeys([*prompts[:1], *prompts[-1:], *telling[-3:]], _ESSENTIAL)
    candidates = [
        Candidate(
            node.turn.id,
            entry.tokens,
            max(_importance(node), least.get(node.turn.id, 0)),
            node.analysis.is_paradigm_shift,
            entry.extra,
        )
        for node in nodes
        if (entry := entries.get(node.turn.id))
    ]
    kept = allot(candidates, budget - HEADING_TOKENS)
    compression = Compression(
        original_turn_count=len(graph.nodes),
        compressed_turn_count=len(kept),
        compression_ratio=round(len(graph.nodes) / max(len(kept), 1), 2),
        kept=kept,
    )
    lines = recap_lines(graph.view, kept, inert)
    return Plan(compression, nodes[-1].turn.id, wrapped(Notice.RECAP, lines))


def _on_the_path(graph: Graph) -> list[Node]:
    """Subagents, heartbeats and rewound turns were never in the main context, or have left it."""
    sql = f"SELECT id FROM turns WHERE {IN_LATTICE} AND {MAIN_THREAD} AND {NOT_ABANDONED} AND {CURRENT}"
    ids = {turn for (turn,) in graph.view.rows(sql, keys=graph.keys)}
    return [node for node in graph.nodes if node.turn.id in ids]


def _importance(node: Node) -> float:
    """A turn with no scores is judged by who spoke."""
    turn = node.turn
    if node.has_scores:
        return node.analysis.importance
    return _ORDINARY + (turn.role == "user") if turn.content.strip() else _ROUTINE
