"""Reads the turns that are to be analysed, together with the earlier turns that they are compared with."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from continuity.analysis.scoring.scores import REMEMBERED_TURNS
from continuity.projections.tables.analyses import Analysis, TurnVectors, analyses_of, pending_among, vectors_of
from continuity.projections.tables.turns import IN_ORDER, NEWEST_FIRST, Turn, turns_at, turns_where
from continuity.projections.view import View
from continuity.queries.lattice.overlays import own_descriptions
from continuity.queries.scope import Scope


class Entry(NamedTuple):
    turn: Turn
    asked_for: bool
    is_pending: bool
    analysis: Analysis | None
    vectors: TurnVectors | None


class AnalysisInput(NamedTuple):
    """Consecutive turns of a segment's main thread, or of one subagent."""

    entries: list[Entry]
    descriptions: dict[str, str]  # the project's own, by overlay key


def analysis_inputs(scope: Scope, positions: Sequence[int]) -> list[AnalysisInput]:
    """`positions` come a conversation at a time, in order."""
    found = turns_at(scope.view, positions)
    in_order = [found[position] for position in positions if position in found]
    threads = []
    for (*_, project), group in groupby(in_order, key=lambda turn: (turn.segment, turn.agent, turn.project)):
        wanted = list(group)
        turns = _with_neighbours(scope.view, wanted[0], wanted[-1])
        ids, wanted_ids = [turn.id for turn in turns], {turn.id for turn in wanted}
        analyses, vectors = analyses_of(scope.view, ids), vectors_of(scope.view, ids)
        pending = pending_among(scope.view, turns)
        entries = [
            Entry(turn, turn.id in wanted_ids, turn.id in pending, analyses.get(turn.id), vectors.get(turn.id))
            for turn in turns
        ]
        threads.append(AnalysisInput(entries, own_descriptions(scope.within(project))))
    return threads


def _with_neighbours(view: View, first: Turn, last: Turn) -> list[Turn]:
    same = "segment IS :segment AND agent IS :agent"
    values = {"segment": first.segment, "agent": first.agent, "start": first.time, "first": first.origin}
    before = turns_where(
        view, f"{same} AND (time, origin) < (:start, :first)", NEWEST_FIRST, REMEMBERED_TURNS, **values
    )
    between = f"{same} AND (time, origin) >= (:start, :first) AND (time, origin) <= (:end, :last)"
    return before[::-1] + turns_where(view, between, IN_ORDER, -1, end=last.time, last=last.origin, **values)
