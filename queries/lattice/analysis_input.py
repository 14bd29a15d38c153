"""Reads the turns that are to be analysed, together with the earlier turns that they are compared with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from continuity.analysis.scoring.scores import REMEMBERED_TURNS
from continuity.projections.tables.analyses import Analysis, TurnVectors, analyses_of, pending_among, vectors_of
from continuity.projections.tables.lattices import lattice_segments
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
    """Consecutive turns of a lattice's main thread, or of one subagent."""

    entries: list[Entry]
    descriptions: dict[str, str]  # the project's own, by overlay key


def analysis_inputs(scope: Scope, positions: Sequence[int]) -> list[AnalysisInput]:
    """`positions` come a conversation at a time, in order."""
    found = turns_at(scope.view, positions)
    lattices: dict[str | None, tuple[str | None, ...]] = {None: (None,)}
    groups = defaultdict(list)
    for turn in (found[position] for position in positions if position in found):
        if turn.segment and turn.segment not in lattices:
            segments = tuple(lattice_segments(scope.view, turn.segment))
            lattices |= dict.fromkeys(segments, segments)
        groups[lattices[turn.segment], turn.agent, turn.project].append(turn)
    threads = []
    for (lattice, _, project), wanted in groups.items():
        turns = _with_neighbours(scope.view, lattice, wanted)
        ids, wanted_ids = [turn.id for turn in turns], {turn.id for turn in wanted}
        analyses, vectors = analyses_of(scope.view, ids), vectors_of(scope.view, ids)
        pending = pending_among(scope.view, turns)
        entries = [
            Entry(turn, turn.id in wanted_ids, turn.id in pending, analyses.get(turn.id), vectors.get(turn.id))
            for turn in turns
        ]
        threads.append(AnalysisInput(entries, own_descriptions(scope.within(project))))
    return threads


def _with_neighbours(view: View, lattice: Sequence[str | None], wanted: Sequence[Turn]) -> list[Turn]:
    def place(turn: Turn) -> tuple[int, int, int]:
        return lattice.index(turn.segment), turn.time, turn.origin

    def of_segment(index: int, condition: str, order: str, limit: int) -> list[Turn]:
        same = f"segment IS :segment AND agent IS :agent AND {condition}"
        return turns_where(view, same, order, limit, segment=lattice[index], agent=wanted[0].agent, **bounds)

    (earliest, start, first), (latest, end, last) = min(map(place, wanted)), max(map(place, wanted))
    bounds = {"start": start, "first": first, "end": end, "last": last}
    before: list[Turn] = []
    for index in range(earliest, -1, -1):
        if room := REMEMBERED_TURNS - len(before):
            condition = "(time, origin) < (:start, :first)" if index == earliest else "TRUE"
            before += of_segment(index, condition, NEWEST_FIRST, room)
    turns = before[::-1]
    for index in range(earliest, latest + 1):
        since = "(time, origin) >= (:start, :first)" if index == earliest else "TRUE"
        until = "(time, origin) <= (:end, :last)" if index == latest else "TRUE"
        turns += of_segment(index, f"{since} AND {until}", IN_ORDER, -1)
    return turns
