"""Works out from the log which bodies an erasure takes, and what is left of each."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from continuity.analysis.forgetting.masking import Mask
from continuity.commands.handoffs.outlines import outline_after
from continuity.events.envelope import Body, Draft, Envelope, Record, decode, payload_of, random_key, rewritten_body
from continuity.events.log import Log, Selection
from continuity.events.types import (
    PAYLOADS,
    ContentErased,
    HandoffSaved,
    Payload,
    TurnCorrected,
    TurnExtended,
    TurnRecorded,
)

_BODIES_IN_AN_EVENT = 5_000
_TURNS = (TurnRecorded.type, TurnExtended.type, TurnCorrected.type)
_RETELLING = [name for name, payload in PAYLOADS.items() if payload.retells_turns]


@dataclass(frozen=True)
class ErasureTarget:
    """What to forget. Every part that is given must hold."""

    selection: Selection = field(default_factory=Selection)
    turn: str | None = None  # the id of its first event
    handoff_id: str | None = None
    mask: Mask | None = None  # with one, only its matches go; without, whole bodies do
    bodies: Mapping[str, Any] | None = None  # only these events: by id, the content that is to be left, if any

    def covers(self, envelope: Envelope, facts: Payload) -> bool:
        within = self.selection
        return (
            (within.projects is None or envelope.project in within.projects)
            and (within.families is None or envelope.family in within.families)
            and within.session in (None, envelope.session)
            and (within.since is None or envelope.occurred_at >= within.since)
            and (within.until is None or envelope.occurred_at <= within.until)
            and self.turn in (None, facts.extends or envelope.id)
            and self.handoff_id in (None, facts.handoff_id if isinstance(facts, HandoffSaved) else None)
            and (self.bodies is None or envelope.id in self.bodies)
        )


class ErasedBody(NamedTuple):
    envelope: Envelope
    remains: Body | None


class Erasure:
    """It reads the log and not a projection, since earlier versions of a turn or a handoff hold the text too."""

    def __init__(self, log: Log, target: ErasureTarget) -> None:
        self.target = target
        self._log = log
        self._seen = 0
        self._start()

    def catch_up(self) -> None:
        """Take in the events appended since the last call."""
        if self._seen and self._log.read(Selection(types=[ContentErased.type], after=self._seen), 1):
            self._start()  # what was to remain of a body may hold text that another erasure has just taken
        tip, projects = self._log.tip().position, self.target.selection.projects
        new = Selection(after=self._seen, through=tip)
        # What is made from a turn lies in its project, but for a summary, whose session may have moved on.
        scans = [self._log.scan(replace(new, projects=projects, erasures=True))]
        if projects is not None and not self.target.mask:
            summaries = self._log.scan(replace(new, types=_RETELLING))
            scans.append(record for record in summaries if record.envelope.project not in projects)
        for record in merge(*scans, key=lambda record: record.envelope.position):
            self._consider(record)
            self._seen = record.envelope.position
        self._seen = tip

    @property
    def met_altered_body(self) -> bool:
        """Whether a body was changed or deleted by hand, and so may differ from what was projected of it."""
        return bool(self._altered)

    def changes(self) -> list[ErasedBody]:
        summaries = [ErasedBody(envelope, None) for envelope in self._summaries if self._may_retell(envelope)]
        return sorted([*self._changes, *summaries], key=lambda change: change.envelope.position)

    def drafts(self, now: int) -> Iterator[Draft]:
        left = {envelope.id: remains for envelope, remains in self.changes()}
        # A turn is named even if only a later version of it is touched, since that is what stops it from growing again.
        left |= {turn: self._body_of(turn) for turn in sorted(self._touched - left.keys())}
        digests = ((erased, remains.digest() if remains else None) for erased, remains in left.items())
        while bodies := dict(islice(digests, _BODIES_IN_AN_EVENT)):
            yield Draft(ContentErased(bodies=bodies), f"erasure:{random_key()}", now)

    def remains(self) -> dict[int, Body | None]:
        return {envelope.position: remains for envelope, remains in self.changes()}

    def _start(self) -> None:
        self.keys: set[str] = set()  # those that hold the masked text, and are permanent
        self._seen = 0
        self._changes: list[ErasedBody] = []
        self._touched: set[str] = set()
        self._altered: set[str] = set()
        self._summaries: list[Envelope] = []
        self._first_erased: dict[str, int] = {}  # the time of a turn, by its session and by its segment

    def _consider(self, record: Record) -> None:
        envelope, body = record
        facts = payload_of(envelope)
        if envelope.body_digest != (body.digest() if body else None):
            self._altered.add(envelope.id)
        elif isinstance(facts, ContentErased):
            self._altered.difference_update(facts.bodies)
        covered, mask = self.target.covers(envelope, facts), self.target.mask
        if covered and mask:
            keys = (envelope.project, envelope.family, envelope.session, facts.given_key)
            self.keys.update(key for key in keys if key and mask.is_in(key))
        if body is None:
            return
        if not self._touched.isdisjoint(facts.derived_from):
            self._take(record, facts, None)
        elif covered and not mask:
            self._take(record, facts, (self.target.bodies or {}).get(envelope.id))
        elif covered and mask and mask.may_be_in(body.content):
            self._take_matches(record, facts, mask)
        elif not mask and facts.retells_turns:
            self._summaries.append(envelope)

    def _take_matches(self, record: Record, facts: Payload, mask: Mask) -> None:
        written = getattr(decode(record).data, "body", None)
        if written is None or (masked := mask.over(written)) == written:
            return
        content = masked.model_dump(exclude_defaults=True, warnings=False)
        try:
            type(written).model_validate(content)
        except ValueError:  # the match was in a count or a fixed word, where no marker fits
            content = None
        self._take(record, facts, None if facts.derived_from else content)

    def _take(self, record: Record, facts: Payload, content: dict[str, Any] | None) -> None:
        envelope = record.envelope
        remains = None if content is None else _remains(record, content)
        self._changes.append(ErasedBody(envelope, remains))
        self._touched.update((envelope.id, facts.extends or envelope.id))
        if envelope.type in _TURNS and remains is None:
            for key in filter(None, (envelope.session, envelope.segment)):
                self._first_erased[key] = min(envelope.occurred_at, self._first_erased.get(key, envelope.occurred_at))

    def _body_of(self, event_id: str) -> Body | None:
        envelope = self._log.find(event_id)
        record = envelope and self._log.at(envelope.position)
        return record.body if record else None

    def _may_retell(self, summary: Envelope) -> bool:
        """A summary does not say which turns it draws on, so it goes if an erased turn came before it."""
        times = [self._first_erased[key] for key in (summary.session, summary.segment) if key in self._first_erased]
        return any(time <= summary.occurred_at for time in times)


def _remains(record: Record, content: dict[str, Any]) -> Body:
    """Vectors never remain, since they were made from the text."""
    stored = decode(record).data
    if isinstance(stored, HandoffSaved) and stored.body:
        content = content | {"outline": asdict(outline_after(stored.body, content["markdown"]))}
    return rewritten_body(record.envelope, content)
