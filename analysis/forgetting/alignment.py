"""Lines up two copies of one text, in each of which markers stand for other parts of it.

A general diff looks for the longest match, which in a log or a table is often with the wrong row. Here the copies are
walked in step, and only a marker may skip anything.
"""

import re
from heapq import heappop, heappush
from itertools import count

from continuity.analysis.forgetting.masking import FORGOTTEN
from continuity.analysis.secrets import REDACTED

# One character for each marker. Stored text holds no half of a surrogate pair.
_GAPS = {chr(0xD800): FORGOTTEN, chr(0xD801): REDACTED}
_LAGS = (24, 400)  # the second is slower, and is for a forgotten passage that repeats what follows it
_SPARE_STEPS = 500_000

_Kept = tuple["_Kept", int, int, int] | None  # the runs before, and then where one starts in each copy, and its length


def common_text(mine: str, theirs: str) -> str | None:
    """What both copies still hold, with the markers of both. None if they differ in any other way."""
    mine, theirs, kept = _aligned(mine, theirs)
    if kept is None:
        return None
    parts, my_end, their_end = [], len(mine), len(theirs)
    while kept:
        kept, my_start, their_start, length = kept
        parts.append(_markers(mine[my_start + length : my_end], theirs[their_start + length : their_end]))
        parts.append(mine[my_start : my_start + length])
        my_end, their_end = my_start, their_start
    return "".join(reversed(parts))


def later_text(mine: str, theirs: str) -> str:
    """What follows in my copy where theirs ends. Nothing if theirs ends in a marker, which may stand for all of it."""
    if not theirs:
        return mine
    mine, theirs, kept = _aligned(mine, theirs)
    if kept is None or kept[2] + kept[3] < len(theirs):
        return ""
    return mine[kept[1] + kept[3] :].translate(str.maketrans(_GAPS))


def masked_passages(mine: str, theirs: str) -> list[str]:
    """The passages of my copy for which theirs has a marker."""
    mine, theirs, kept = _aligned(mine, theirs)
    passages, end = [], len(mine)
    while kept:
        kept, start, _, length = kept
        passages += re.split(f"[{''.join(_GAPS)}]", mine[start + length : end])
        end = start
    return [passage for passage in passages if passage.strip()]


def _aligned(mine: str, theirs: str) -> tuple[str, str, _Kept]:
    for gap, marker in _GAPS.items():
        mine, theirs = mine.replace(marker, gap), theirs.replace(marker, gap)
    return mine, theirs, next(filter(None, (_matching_runs(mine, theirs, lag) for lag in _LAGS)), None)


def _matching_runs(mine: str, theirs: str, lag: int) -> _Kept:
    """The way to the end of either copy that matches the most. A way that falls `lag` characters behind is dropped."""
    order = count()
    queue: list[tuple[int, int, int, int, _Kept]] = [(0, 0, next(order), 0, (None, 0, 0, 0))]
    seen: set[tuple[int, int]] = set()
    most, best, best_rank = 0, None, (-1, False)
    while queue and len(seen) < _SPARE_STEPS + len(mine) + len(theirs):
        progress, negated, _, here, kept = heappop(queue)
        there, matched = progress - here, -negated
        if (here, there) in seen or matched < most - lag:
            continue
        seen.add((here, there))
        most = max(most, matched)
        if here == len(mine) or there == len(theirs):  # the other copy may have grown since
            if (rank := (matched, progress == len(mine) + len(theirs))) > best_rank:
                best, best_rank = kept, rank
            if mine[here : here + 1] in _GAPS or theirs[there : there + 1] in _GAPS:  # a marker may end a copy
                heappush(queue, (len(mine) + len(theirs), negated, next(order), len(mine), kept))
        elif length := _run_length(mine, here, theirs, there):
            longer = (kept, here, there, length)
            heappush(queue, (progress + 2 * length, negated - length, next(order), here + length, longer))
        elif mine[here] in _GAPS or theirs[there] in _GAPS:
            for step in (0, 1):  # in one copy or in the other
                heappush(queue, (progress + 1, negated, next(order), here + step, kept))
    return best if best_rank[0] >= most - lag else None


def _run_length(mine: str, here: int, theirs: str, there: int) -> int:
    length, most = 0, min(len(mine) - here, len(theirs) - there)
    while length < most and mine[here + length] == theirs[there + length] and mine[here + length] not in _GAPS:
        length += 1
    return length


def _markers(mine: str, theirs: str) -> str:
    """For a stretch in which nothing matched."""
    of_each = ([_GAPS[each] for each in text if each in _GAPS] for text in (mine, theirs))
    return "".join(max(of_each, key=lambda markers: (len(markers), markers))) or FORGOTTEN * bool(mine)
