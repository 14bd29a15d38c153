"""The one way into the log: load the state, let each command decide, append, commit."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, TypeVar

from continuity.commands.command import Command, DecisionContext
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.maintenance.erasure import Erasure
from continuity.commands.maintenance.verify import Chain
from continuity.commands.refold import Fold, refold_is_due
from continuity.commands.state import HEADS_AS_A_TYPE, HEADS_VERSION, State
from continuity.events import times
from continuity.events.envelope import Draft, Envelope, Record, event_id, known_payload, payload_of, payload_type, seal
from continuity.events.log import Log, Tip
from continuity.events.types import Payload

Result = TypeVar("Result")

_MAX_CACHED_HEADS = 10_000


class Outcome(NamedTuple):
    """What a command led to. `envelope` is its last event, new or known, and None where nothing had to happen."""

    envelope: Envelope | None
    family: str | None
    duplicate: bool


class Writer:
    def __init__(self, log: Log, lifecycle: Lifecycle) -> None:
        self._log = log
        self._lifecycle = lifecycle
        self._lock = threading.Lock()
        # A command asks for an event, and then the batch asks again. Asking once saves a tenth of a bulk write.
        self._find = lru_cache(maxsize=1)(log.find)
        self._state = State("")  # the first batch loads it
        self._state_at: Tip | None = None

    def handle(self, commands: Sequence[Command]) -> list[Outcome]:
        """All of the commands take effect, in one synced commit, or none does."""
        return self._commit(lambda batch: [batch.run(command) for command in commands])

    def erase(self, erasure: Erasure) -> Envelope | None:
        """Record an erasure and take out its bodies in one commit. None where there is nothing to erase."""

        def take_out(batch: Batch) -> Envelope | None:
            erasure.catch_up()
            appended = [batch.append(draft) for draft in erasure.drafts(times.now())]
            self._log.replace_bodies(erasure.remains())
            return appended[-1] if appended else None

        erasure.catch_up()  # the long look, while others may still write
        return self._commit(take_out)

    def wrong_heads(self, chain: Chain, *, repair: bool = False) -> list[str]:
        """The keys of the head rows that differ from a fold of the log."""
        doubtful = [key for key, state in chain.heads.items() if self._log.head(key) != state]
        if not doubtful:
            return []
        # Others may have written since the chain was read, so they are shut out for a second look.
        with self._lock, self._log.transaction():
            for _ in chain.pages():
                pass
            wrong = {key: chain.heads[key] for key in doubtful if self._log.head(key) != chain.heads[key]}
            if repair:
                self._log.replace_heads(chain.heads, HEADS_VERSION)
                self._state_at = None
            return list(wrong)

    def _commit(self, work: Callable[["Batch"], Result]) -> Result:
        def attempt() -> Result:
            with self.batch() as batch:
                return work(batch)

        return self._log.retrying(attempt)

    @contextmanager
    def batch(self) -> Iterator["Batch"]:
        """One attempt at a commit, of what the batch holds on leaving."""
        with self._lock:
            state_at, self._state_at = self._state_at, None  # a failure below leaves the state unusable
            with self._log.transaction():
                tip = self._log.tip()
                self._find.cache_clear()
                # Another release may have refolded the rows, or migrated the log, without appending anything.
                is_current = tip == state_at and self._log.heads_version() == HEADS_VERSION
                if not is_current or len(self._state) > _MAX_CACHED_HEADS:
                    if refold_is_due(self._log):
                        Fold(self._log).save()
                    self._state = self._fresh_state()
                    self._refuse_newer_events(tip)
                batch = Batch(DecisionContext(self._state, times.now(), self._lifecycle), tip)
                yield batch
                if batch.records:
                    self._log.append(batch.records, self._state.take_changes())
            self._state_at, self._log.unsaved_head = batch.tip, None

    def _refuse_newer_events(self, tip: Tip) -> None:
        """Deciding without understanding an event could contradict it."""
        if last := self._log.at(tip.position):
            payload_type(last.envelope)
        for type_name, version in self._state.log_head.versions.items():
            if type_name != HEADS_AS_A_TYPE:
                known_payload(type_name, version)

    def _fresh_state(self) -> State:
        return State(self._log.salt, self._log.stored_head, self._find)


class Batch:
    def __init__(self, context: DecisionContext, tip: Tip) -> None:
        self.tip = tip
        self.records: list[Record] = []
        self.state = context.state
        self._context = context

    def run(self, command: Command) -> Outcome:
        state = self._context.state
        envelope, duplicate = None, True
        for step in command.decide(self._context):
            known = state.event(event_id(step.source_key)) if isinstance(step, Draft) else step
            duplicate = known is not None
            envelope = self.append(step) if isinstance(step, Draft) and known is None else known
        return Outcome(envelope, state.family_key(envelope.family) if envelope and envelope.family else None, duplicate)

    def append(self, draft: Draft) -> Envelope:
        record = seal(draft, self.tip.position + 1, self.tip.hash, self._context.now)
        return self._add(record, draft.data)

    def append_record(self, record: Record) -> Envelope:
        """For an event that was sealed elsewhere. It takes the next place in this chain."""
        placed = record.envelope._replace(position=self.tip.position + 1)
        sealed = placed._replace(hash=placed.chained_hash(self.tip.hash))
        return self._add(Record(sealed, record.body), payload_of(sealed))

    def _add(self, record: Record, data: Payload) -> Envelope:
        self.records.append(record)
        self.tip = Tip(record.envelope.position, record.envelope.hash)
        self.state.evolve(record.envelope, data)
        return record.envelope
