"""Keeps what was forgotten out of a new reading. The log does not say which text that was, but the files do."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeVar

from continuity.analysis.forgetting.alignment import common_text, masked_passages
from continuity.analysis.forgetting.masking import FORGOTTEN, TextMask
from continuity.analysis.forgetting.surviving_text import remainder
from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.turns.record import RecordTurn
from continuity.events.envelope import Envelope, event_id, facts_of, payload_of
from continuity.events.log import Log, Selection
from continuity.events.types import ContentErased, TurnBody, TurnRecorded
from continuity.sources.mending.earlier_turns import state_of, stored_turn

Value = TypeVar("Value")

_TEXTS = ("content", "speaker", "about", "tools")
_WORDS = lazy_pattern(rf"{re.escape(FORGOTTEN)}|\w+|\W")


class _Texts(NamedTuple):
    masks: list[TextMask]
    unknown_in: set[str | None]  # sessions


class Forgotten:
    """`read_again` gives the turns of some sessions, as their files tell them."""

    def __init__(self, log: Log, read_again: Callable[[Container[str | None]], Iterator[RecordTurn]]) -> None:
        self.markers: list[str] = []  # the ids of turns to erase, most of which were recorded only for that
        self._log = log
        self._read_again = read_again

    @cached_property
    def last_time(self) -> int:
        """When anything was last forgotten, or zero."""
        last = state_of(self._log).log_head.last_erasure
        erasure = self._log.find(last) if last else None
        return erasure.occurred_at if erasure else 0

    def is_erased(self, turn: Envelope | None) -> bool:
        record = turn and self._log.at(turn.position)
        return bool(record and record.body is None)

    def marker_for(self, turn: RecordTurn) -> RecordTurn:
        """Once this is recorded and erased, the log knows the turn's key, and takes its text from no file."""
        self.markers.append(event_id(turn.source_key or ""))
        return turn.model_copy(update={"content": FORGOTTEN, "speaker": None, "about": None, "tools": ()})

    def masked(self, value: Value, stored: TurnBody | None = None) -> Value:
        """Text that `stored` still has was outside the scope of its erasure, and stays."""
        masks = (mask for mask in self._texts.masks if stored is None or mask.over(stored) == stored)
        return reduce(lambda masked, mask: mask.over(masked), masks, value)

    def masked_turn(self, turn: RecordTurn) -> RecordTurn:
        return turn.model_copy(update={name: self.masked(getattr(turn, name)) for name in _TEXTS})

    def has_unknown_text(self, session: str | None) -> bool:
        """Whether a text was forgotten in that session, and no file has shown which."""
        return session in self._texts.unknown_in

    def may_cover(self, neighbours: Sequence[Envelope]) -> bool:
        """Whether a turn among these might have been forgotten with them, had it been stored."""
        return any(self.is_erased(turn) or self.has_unknown_text(turn.session) for turn in neighbours)

    @cached_property
    def _texts(self) -> _Texts:
        erasures = self._log.scan(Selection([ContentErased.type])) if self.last_time else ()
        masked_by = [dict(self._masked_by(erasure)) for erasure, _ in erasures]
        sessions = {each: session for masked in masked_by for each, session in masked.items()}
        found: defaultdict[str, set[str]] = defaultdict(set)
        for turn in self._read_again(set(sessions.values())) if sessions else ():
            key = turn.source_key or ""
            # An earlier reader may have kept in one turn what is now a part of its own, under a longer key.
            ids = sessions.keys() & map(event_id, (key, key.rpartition(":")[0]))
            for first in filter(None, map(self._log.find, ids)):
                if first.type == TurnRecorded.type and (left := stored_turn(self._log, first).body):
                    found[first.id].update(_passages(turn.body().model_dump(), left.model_dump()))
        passages = sorted(set[str]().union(*found.values()), key=lambda each: (-len(each), each))
        unknown = [masked for masked in masked_by if not any(found[each] for each in masked)]
        return _Texts(list(map(TextMask, passages)), {session for masked in unknown for session in masked.values()})

    def _masked_by(self, erasure: Envelope) -> Iterator[tuple[str, str | None]]:
        """The id and the session of each turn or other event in which it left a marker."""
        for erased, left in facts_of(erasure)["bodies"].items():
            envelope = self._log.find(erased) if left else None
            record = envelope and self._log.at(envelope.position)
            if record and record.body and FORGOTTEN in record.body.content:
                yield payload_of(record.envelope).extends or erased, record.envelope.session


def within(body: TurnBody, left: TurnBody) -> TurnBody:
    """A new reading of a turn that an erasure has touched. It may lose text, and gains none."""
    calls = left.tools
    if len(body.tools) == len(calls):
        outcomes = ({"error": call.error, "rejected": call.rejected} for call in body.tools)
        calls = tuple(call.model_copy(update=outcome) for call, outcome in zip(calls, outcomes, strict=True))
    return left.model_copy(update={"content": remainder(body.content, left.content), "tools": calls})


def _passages(read: Any, left: Any) -> Iterator[str]:
    """What a JSON value has where its stored copy has a marker."""
    if isinstance(read, dict) and isinstance(left, dict):
        yield from _passages(list(read.items()), list(left.items()))
    elif isinstance(read, list | tuple) and isinstance(left, list | tuple):
        for pair in zip(read, left, strict=False):
            yield from _passages(*pair)
    elif isinstance(left, str) and FORGOTTEN in left and read is not None:
        # Where the earlier reader kept a wrapper, the two differ by more than the markers.
        text = str(read)
        yield from masked_passages(text, left if common_text(text, left) == left else _between_markers(text, left))


def _between_markers(text: str, left: str) -> str:
    """The text with a marker wherever its copy has one, and with no other change."""
    words, others = _WORDS.findall(text), _WORDS.findall(left)
    changes = SequenceMatcher(None, words, others).get_opcodes()
    return "".join(
        FORGOTTEN if FORGOTTEN in others[low:high] and start < end else "".join(words[start:end])
        for _, start, end, low, high in changes
    )
