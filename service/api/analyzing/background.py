"""The thread that analyses and writes the files for a long-lived runtime, so that recording never waits for either."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from continuity.api.store import Store
from continuity.commands.writer import Outcome
from continuity.queries.segments import turn_rows_in

EVERY_TURNS = 5

# A flush rewrites its segments whole. Waiting until they have grown by a share keeps the total work linear.
_GROWTH_SHARE = 0.1
_RETRY_SECONDS = 60
_LAST_BATCHES_SECONDS, _CLOSING_SECONDS = 5, 30
_TURN_EVENTS = ("turn_recorded", "turn_extended", "turn_corrected")
_URGENT_EVENTS = ("segment_opened", "handoff_saved", "context_compacted")

# It is told whether to go on after each batch, and returns why the model could not be had.
Analyze = Callable[[Callable[[], bool]], str | None]


class Background:
    def __init__(self, store: Store, analyze: Analyze) -> None:
        self._store = store
        self._analyze = analyze
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None
        self._stopping = False
        self._segments: dict[str | None, str] = {}  # by family, to tell when a turn has split one
        self._touched: set[str] = set()
        self._unanalysed = self._unflushed = 0
        self._urgent = False
        self._retry_at = 0.0
        self._last_batch_at = math.inf

    def notice(self, outcomes: Sequence[Outcome]) -> None:
        """This runs inside every write, so it only counts."""
        with self._lock:
            for outcome in outcomes:
                self._count(outcome)
            if self._urgent or self._unanalysed >= EVERY_TURNS:
                self._start_round()

    def wake(self) -> None:
        """Analyse now, for what other processes have written and for a conversation's last few turns."""
        with self._lock:
            self._start_round()

    def stop(self) -> None:
        """Wait for the last turns, however few, but not for a long backlog, which stays pending."""
        with self._lock:
            if self._unanalysed:
                self._start_round()
            self._stopping = True
            self._last_batch_at = time.monotonic() + _LAST_BATCHES_SECONDS
        self._wake.set()
        if self._thread:
            self._thread.join(_CLOSING_SECONDS)

    def _start_round(self) -> None:
        if self._thread is None and not self._stopping:
            self._thread = threading.Thread(target=self._run, name="continuity-background", daemon=True)
            self._thread.start()
        self._wake.set()

    def _count(self, outcome: Outcome) -> None:
        event = outcome.envelope
        if event is None or outcome.duplicate:
            return
        self._urgent |= event.type in _URGENT_EVENTS
        if event.type in _TURN_EVENTS and event.segment:
            self._urgent |= self._segments.get(outcome.family, event.segment) != event.segment
            self._segments[outcome.family] = event.segment
            self._touched.add(event.segment)
            self._unanalysed += 1
            self._unflushed += 1

    def _run(self) -> None:
        last_round = False
        while not last_round:
            self._wake.wait()
            with self._lock:
                self._wake.clear()
                last_round, urgent, turns, touched = self._stopping, self._urgent, self._unflushed, set(self._touched)
                self._urgent, self._unanalysed = False, 0
            self._attempt("not_analysed", self._analyze_pending)
            if not last_round:
                self._attempt("files_not_written", self._flush_if_due, urgent, turns, touched)

    def _analyze_pending(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        self._retry_at = time.monotonic() + _RETRY_SECONDS
        if problem := self._analyze(lambda: time.monotonic() < self._last_batch_at):
            self._store.diagnostics.log("warning", "not_analysed", cause=problem)
        else:
            self._retry_at = 0

    def _flush_if_due(self, urgent: bool, turns: int, touched: set[str]) -> None:
        size = self._store.ask(lambda scope: turn_rows_in(scope, touched))
        if urgent or turns >= max(EVERY_TURNS, _GROWTH_SHARE * size):
            with self._lock:
                self._unflushed -= turns
                self._touched -= touched
            self._store.files.flush()

    def _attempt(self, failure: str, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except Exception as error:  # The thread's outer edge: the log holds everything, and the next round tries again.
            self._store.diagnostics.log("warning", failure, cause=str(error))
