"""What is left of a text once another copy of it has had something forgotten."""

import re
from difflib import SequenceMatcher
from typing import Any

from continuity.analysis.forgetting.alignment import common_text, masked_passages
from continuity.analysis.forgetting.masking import FORGOTTEN
from continuity.analysis.text.patterns import lazy_pattern

_TOKEN = lazy_pattern(rf"{re.escape(FORGOTTEN)}|\w+|\W")


def remainder(mine: Any, theirs: Any) -> Any:
    """My JSON value, without whatever theirs lacks. It takes text away and adds only markers."""
    if mine == theirs:
        return mine
    if isinstance(mine, str) and isinstance(theirs, str):
        return _text_remainder(mine, theirs)
    if isinstance(mine, list) and isinstance(theirs, list):
        return [remainder(item, other) for item, other in zip(mine, theirs, strict=False)]
    if isinstance(mine, dict) and isinstance(theirs, dict):
        shared = {name: remainder(item, theirs[name]) for name, item in mine.items() if name in theirs}
        # The name of a tool's argument is text too, and may be masked on one side.
        renamed = zip(_others(mine, theirs), _others(theirs, mine), strict=False)
        return shared | {
            remainder(name, other): remainder(mine[name], theirs[other])
            for name, other in renamed
            if FORGOTTEN in name + other
        }
    if FORGOTTEN in f"{mine}{theirs}":
        return _text_remainder(str(mine), str(theirs))  # a number is masked as text
    return mine if isinstance(mine, bool | None) else FORGOTTEN


def lost_passages(mine: Any, left: Any) -> list[str]:
    """The passages of my JSON value that its remainder has lost."""
    if mine == left:
        return []
    if isinstance(mine, dict) and isinstance(left, dict):
        pairs = [(item, left[name]) for name, item in mine.items() if name in left]
    elif isinstance(mine, list) and isinstance(left, list):
        pairs = list(zip(mine, left, strict=False))
    else:
        return masked_passages(str(mine), left) if isinstance(left, str) else []
    return [passage for pair in pairs for passage in lost_passages(*pair)]


def _others(fields: dict[str, Any], known: dict[str, Any]) -> list[str]:
    return [name for name in fields if name not in known]


def _text_remainder(mine: str, theirs: str) -> str:
    if _is_cut_from(mine, theirs):
        return mine
    if _is_cut_from(theirs, mine):
        return theirs
    if (aligned := common_text(mine, theirs)) is not None:
        return aligned
    # They differ by more than their markers, so only a comparison word by word is left.
    tokens, others = _TOKEN.findall(mine), _TOKEN.findall(_with_gaps(theirs))
    parts: list[str] = []
    for change, start, end, _, _ in SequenceMatcher(None, tokens, others).get_opcodes():
        if change == "equal":
            parts += tokens[start:end]
        elif change != "insert":
            parts.append(FORGOTTEN)
    return "".join(parts)


def _is_cut_from(text: str, whole: str) -> bool:
    """Whether all that stands between the markers of one text is in the other, in that order."""
    whole, offset = _with_gaps(whole), 0
    for piece in text.split(FORGOTTEN):
        if (offset := whole.find(piece, offset)) < 0:
            return False
        offset += len(piece)
    return True


def _with_gaps(text: str) -> str:
    """A marker must match nothing, and stored text holds no NUL."""
    return text.replace(FORGOTTEN, "\0")
