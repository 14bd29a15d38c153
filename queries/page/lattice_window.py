"""The part of a lattice that one page of turns covers. It reads no vectors, and none of the segment's other turns."""

from collections.abc import Iterator, Mapping, Sequence

from continuity.analysis.scoring.overlays import OVERLAYS, joined_overlays
from continuity.events.types import EdgeType, Model
from continuity.projections.tables.analyses import Analysis, analyses_of, pending_among
from continuity.projections.tables.turns import Turn
from continuity.projections.view import View


class WindowNode(Model):
    mark: str
    importance: float
    is_paradigm_shift: bool
    overlays: dict[str, float]  # the score in each that it has joined, the best first
    is_pending: bool  # it has grown since it was scored, or has no vector yet


class WindowEdge(Model):
    """An end is the mark of a turn, or None where that turn lies outside the window."""

    source: str | None
    target: str | None
    type: EdgeType


class LatticeWindow(Model):
    overlays: list[str]
    nodes: list[WindowNode]  # a turn that has never been scored has none
    edges: list[WindowEdge]


def lattice_window(view: View, turns: Sequence[Turn]) -> LatticeWindow:
    analyses = analyses_of(view, (turn.id for turn in turns))
    pending = pending_among(view, turns)
    nodes = [
        WindowNode(
            mark=turn.mark,
            importance=analysis.importance,
            is_paradigm_shift=analysis.is_paradigm_shift,
            overlays=_joined(analysis.overlay_scores),
            is_pending=turn.id in pending,
        )
        for turn in turns
        if (analysis := analyses.get(turn.id))
    ]
    return LatticeWindow(
        overlays=[overlay.name for overlay in OVERLAYS], nodes=nodes, edges=list(_edges(turns, analyses))
    )


def _joined(scores: Mapping[str, float]) -> dict[str, float]:
    return {overlay.name: scores.get(overlay.key, 0) for overlay in joined_overlays(scores)}


def _edges(turns: Sequence[Turn], analyses: Mapping[str, Analysis]) -> Iterator[WindowEdge]:
    marks = {turn.turn_id: turn.mark for turn in turns}
    latest_of_thread: dict[str | None, str] = {}
    for turn in turns:
        analysis = analyses.get(turn.id)
        if turn.agent in latest_of_thread and not (analysis and analysis.imported):
            yield WindowEdge(source=latest_of_thread[turn.agent], target=turn.mark, type="temporal")
        latest_of_thread[turn.agent] = turn.mark
        for kind, direction, other, _ in analysis.links if analysis else ():
            source, target = (marks.get(other), turn.mark) if direction == "from" else (turn.mark, marks.get(other))
            yield WindowEdge(source=source, target=target, type=kind)
