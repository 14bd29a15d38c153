"""The one way into the log: load the state, let each command decide, append, commit."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from continuity.commands.command import Command, Context
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.state import State
from continuity.events import times
from continuity.events.envelope import Draft, Envelope, Record, event_id, seal
from continuity.events.log import Log, Tip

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
        self._state = self._fresh_state()
        self._state_at: Tip | None = None

    def handle(self, commands: Sequence[Command]) -> list[Outcome]:
        """All of the commands take effect, in one synced commit, or none does."""
        with self._lock:
            state_at, self._state_at = self._state_at, None  # a failure below leaves the state unusable
            with self._log.transaction():
                tip = self._log.tip()
                if tip != state_at or len(self._state) > _MAX_CACHED_HEADS:
                    self._state = self._fresh_state()
                batch = _Batch(Context(self._state, times.now(), self._lifecycle), tip)
                outcomes = [batch.run(command) for command in commands]
                if batch.records:
                    self._log.append(batch.records, self._state.take_changes())
            self._state_at = batch.tip
            return outcomes

    def _fresh_state(self) -> State:
        return State(self._log.salt, self._log.head, self._log.find)


class _Batch:
    def __init__(self, context: Context, tip: Tip) -> None:
        self.tip = tip
        self.records: list[Record] = []
        self._context = context

    def run(self, command: Command) -> Outcome:
        state = self._context.state
        envelope, duplicate = None, True
        for step in command.decide(self._context):
            known = state.event(event_id(step.source_key)) if isinstance(step, Draft) else step
            duplicate = known is not None
            envelope = self._append(step) if isinstance(step, Draft) and known is None else known
        return Outcome(envelope, state.family_key(envelope.family) if envelope and envelope.family else None, duplicate)

    def _append(self, draft: Draft) -> Envelope:
        record = seal(draft, self.tip.position + 1, self.tip.hash, self._context.now)
        self.records.append(record)
        self.tip = Tip(record.envelope.position, record.envelope.hash)
        self._context.state.evolve(record.envelope, draft.data)
        return record.envelope
