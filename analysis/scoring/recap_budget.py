"""Shares a token budget among turns: shifts and important turns first, the rest shortened or left out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

ROUTINE_BELOW = 3
_IMPORTANT = 7
_SHORTEST = 30  # fewer tokens than this say too little to be worth a line


class Candidate(NamedTuple):
    id: str
    tokens: int
    importance: float
    is_paradigm_shift: bool
    extra: int = 0  # the tokens that its shortest form needs beyond the usual


def allot(in_order: Sequence[Candidate], budget: int) -> dict[str, int]:
    """Return the tokens that each kept turn may take, in the turns' order. Their sum is within the budget."""
    # Among equals, the later turn comes first.
    ranked = sorted(in_order, key=lambda turn: (turn.is_paradigm_shift, turn.importance))[::-1]
    allotted: dict[str, int] = {}
    for tier in range(3):
        room = budget - sum(allotted.values())
        allotted |= _share((turn for turn in ranked if _tier(turn) == tier), room, min(_SHORTEST, budget) or 1)
    return {turn.id: allotted[turn.id] for turn in in_order if turn.id in allotted}


def _tier(turn: Candidate) -> int:
    if turn.is_paradigm_shift or turn.importance >= _IMPORTANT:
        return 0
    return 1 if turn.importance >= ROUTINE_BELOW else 2


def _share(ranked: Iterable[Candidate], room: int, shortest: int) -> dict[str, int]:
    """Admit as many turns as fit in their shortest form, then lengthen them evenly, so no long one starves the rest."""
    admitted, shares = [], {}
    for turn in ranked:
        if (least := min(turn.tokens, shortest + turn.extra)) <= room:
            admitted.append(turn)
            shares[turn.id] = least
            room -= least
    for done, turn in enumerate(sorted(admitted, key=lambda turn: turn.tokens)):
        extra = min(turn.tokens - shares[turn.id], room // (len(admitted) - done))
        shares[turn.id] += extra
        room -= extra
    return shares
