"""Follows the parent links of a transcript, to tell which turns a rewind has left behind."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from continuity.sources.parsing.transcripts import NeedsHistoryError

# Nobody rewinds further than this, and a transcript of any length must fit in memory.
_REMEMBERED_RECORDS = 100_000


@dataclass(slots=True, eq=False)
class _Turn:
    key: str | None
    parent: "_Turn | None" = None
    depth: int = 0
    is_prompt: bool = False


class Ancestry:
    def __init__(self, tip: str | None = None, last_record: str | None = None, *, resumed: bool = False) -> None:
        self._resumed = resumed
        self._tip = self._here = _Turn(tip)
        self._turn_at = {last_record: self._tip} if last_record else {}
        self._record: str | None = None
        self._is_orphan = False

    @property
    def tip(self) -> str | None:
        return self._tip.key

    @property
    def is_at_tip(self) -> bool:
        """Whether the record is known to follow the latest turn."""
        return self._here is self._tip and not self._is_orphan

    def has_seen(self, record: str) -> bool:
        return record in self._turn_at

    def enter(self, record: str | None, parent: str | None) -> None:
        """Go to a record. One whose parent is unknown is taken to follow the latest turn."""
        here = self._turn_at.get(parent) if parent else self._tip
        if here is None and self._resumed:
            raise NeedsHistoryError
        self._here, self._record, self._is_orphan = here or self._tip, record, here is None
        if record:
            self._turn_at[record] = self._here
            forget_oldest(self._turn_at)

    def add(self, key: str, *, is_prompt: bool = False) -> None:
        self._tip = self._here = _Turn(key, self._tip, self._tip.depth + 1, is_prompt)
        if self._record:
            self._turn_at[self._record] = self._tip

    def branch(self) -> list[str]:
        """Move the tip to this record's parent, if a prompt stands in between. Returns the turns left behind."""
        left, ours, theirs = [], self._tip, self._here
        while ours is not theirs:
            if ours.depth >= theirs.depth:
                left.append(ours)
                ours = ours.parent or theirs
            else:
                theirs = theirs.parent or ours
        # Calls and results fan out under one parent too, so several children alone prove nothing.
        if not any(turn.is_prompt for turn in left):
            return []
        self._tip = self._here
        return [turn.key for turn in reversed(left) if turn.key]

    def step_back(self, prompts: int) -> None:
        """Go to just before that many of the latest prompts."""
        while prompts > 0 and self._here.parent:
            prompts -= self._here.is_prompt
            self._here = self._here.parent
        if prompts > 0 and self._resumed:
            raise NeedsHistoryError


def forget_oldest(seen: dict[Any, Any]) -> None:
    if len(seen) > _REMEMBERED_RECORDS:
        for key in list(islice(seen, _REMEMBERED_RECORDS // 2)):
            del seen[key]
