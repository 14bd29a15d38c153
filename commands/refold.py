"""Folds the head rows anew from the events, when they are missing or of another version."""

import threading
from contextlib import suppress

from continuity.commands.state import HEADS_VERSION, State
from continuity.events.envelope import payload_of
from continuity.events.errors import StoreError
from continuity.events.log import Log, Selection

_PAGE = 1_000


class Fold:
    """The head rows that the log's events lead to, in memory."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._state = State("")  # folding takes no digest, so it needs no salt
        self._rows: dict[str, str] = {}
        self._position = 0
        self._lock = threading.Lock()  # never held while the log is read, since a writer takes the log's lock first

    def catch_up(self) -> None:
        while records := self._log.read(Selection(after=self._position), _PAGE):
            with self._lock:
                for envelope, _ in records:
                    if envelope.position > self._position:
                        self._state.evolve(envelope, payload_of(envelope))
                        self._position = envelope.position
                self._rows |= self._state.take_changes()

    def head(self, key: str) -> str | None:
        self.catch_up()
        with self._lock:
            return self._rows.get(key)

    def save(self) -> None:
        """For use inside a transaction."""
        self.catch_up()
        self._log.replace_heads(self._rows, HEADS_VERSION)


def refold_is_due(log: Log) -> bool:
    if log.heads_version() != HEADS_VERSION:
        return True
    position = log.tip().position
    return position > 0 and not State("", log.stored_head).is_folded_through(position)


def refold_on_opening(log: Log) -> None:
    """It never fails, so that a log can be read and verified whatever its state. The next write reports the fault."""
    with suppress(StoreError):
        if refold_is_due(log):
            fold = Fold(log)
            fold.catch_up()  # the long look, while others may still write
            log.unsaved_head = fold.head
            with log.transaction():
                if refold_is_due(log):  # else another process was quicker
                    fold.save()
            log.unsaved_head = None
