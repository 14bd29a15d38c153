"""Tells a person what an erasure takes, without showing the text that is to be forgotten."""

from datetime import datetime

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.nested_values import texts_in
from continuity.commands.maintenance.erasure import ErasedBody, Erasure
from continuity.events.envelope import Record, decode, payload_of
from continuity.events.log import Log
from continuity.events.marks import mark_of
from continuity.events.times import to_datetime
from continuity.events.types import HandoffSaved, Model, TurnCorrected, TurnExtended, TurnRecorded

_EXCERPTS = 10
_EXCERPT_LENGTH = 100


class Excerpt(Model):
    mark: str
    timestamp: datetime
    text: str


class Forgetting(Model):
    position: int | None  # of the erasure; None for a preview, and where nothing matched
    turns: int
    handoffs: int
    others: int  # analyses, summaries, and the like
    projects: list[str]
    excerpts: list[Excerpt]  # of the first few, in a preview
    kept_keys: list[str]  # permanent keys that hold the text, masked
    pending: bool  # the disk still holds old pages; the next open tries again

    @property
    def is_empty(self) -> bool:
        return not (self.turns or self.handoffs or self.others)


def report_on(erasure: Erasure, log: Log | None, *, pending: bool) -> Forgetting:
    """Given the log, it quotes from it."""
    turns: dict[str, ErasedBody] = {}
    handoffs: dict[tuple[str | None, str], ErasedBody] = {}
    notes: list[ErasedBody] = []
    derived = 0
    changes = erasure.changes()
    for change in changes:
        envelope, facts = change.envelope, payload_of(change.envelope)
        if envelope.type in (TurnRecorded.type, TurnExtended.type, TurnCorrected.type):
            turns.setdefault(facts.extends or envelope.id, change)
        elif isinstance(facts, HandoffSaved):
            handoffs[envelope.project, facts.handoff_id] = change
        elif facts.derived_from:
            derived += 1
        else:
            notes.append(change)
    mask = erasure.target.mask
    projects = sorted({change.envelope.project for change in changes if change.envelope.project})
    quoted = [*turns.values(), *handoffs.values(), *notes][:_EXCERPTS]
    return Forgetting(
        position=None,
        turns=len(turns),
        handoffs=len(handoffs),
        others=len(notes) + derived,
        projects=mask.over(projects) if mask else projects,
        excerpts=[_excerpt(change, log, mask.marker if mask else None) for change in quoted] if log else [],
        kept_keys=mask.over(sorted(erasure.keys)) if mask else [],
        pending=pending,
    )


def _excerpt(change: ErasedBody, log: Log, marker: str | None) -> Excerpt:
    envelope = change.envelope
    record = Record(envelope, change.remains) if marker else log.at(envelope.position)
    texts = list(texts_in(getattr(decode(record).data, "body", None), keys=True)) if record else []
    text = next((text for text in texts if text and (marker or "") in text), "")
    start = max(0, text.find(marker) - _EXCERPT_LENGTH // 3) if marker else 0
    end = start + _EXCERPT_LENGTH
    return Excerpt(
        mark=mark_of(envelope.type, envelope.position),
        timestamp=to_datetime(envelope.occurred_at),
        text=("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else ""),
    )
