"""A store's analysis: on request, and in a background thread where the setting asks for one."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from continuity.api.analyzing.background import Background
from continuity.api.store import Store
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.types import Model
from continuity.projections.engine.table_runner import Progress
from continuity.queries.lattice.pending import pending_turns

if TYPE_CHECKING:
    from continuity.api.analyzing.analyzer import Analyzer


class Analyzed(Model):
    turns: int
    handoffs: int
    pending: int  # turns that still wait
    warning: str | None  # why the model could not be had, or what it refused


class Analysis:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._background = Background(store, self.run_while) if store.settings.background else None
        if self._background:
            store.listeners.append(self._background.notice)

    def run(self, *, redo: bool = False, progress: Progress | None = None) -> Analyzed:
        if redo and self._store.embedder is None:
            raise ContinuityError("redo: the embedder is off; set `embedder` to the model to move the store to")
        done = self._analyzer.run(redo=redo, progress=progress)
        pending = self._store.ask(lambda scope: len(pending_turns(scope.view)))
        warning = done.problem or done.refusal_warning
        return Analyzed(turns=done.turns, handoffs=done.handoffs, pending=pending, warning=warning)

    def run_after_import(self, progress: Progress | None = None) -> list[str]:
        """Return warnings. The history is in the log by now, so a model that fails is no more than that."""
        try:
            warning = self.run(progress=progress).warning if self._store.embedder else None
        except StoreError:
            raise
        except ContinuityError as error:
            warning = f"imported, but not analysed: {error}"
        return [warning] if warning else []

    def run_while(self, go_on: Callable[[], bool]) -> str | None:
        """Ask `go_on` after each batch. Return why the model could not be had, if it could not."""
        done = self._analyzer.run(go_on=go_on)
        if done.refusal_warning:  # it is no reason to hold back the next run
            self._store.diagnostics.log("warning", "not_analysed", cause=done.refusal_warning)
        return done.problem

    def wake_background(self) -> None:
        if self._background:
            self._background.wake()

    def stop_background(self) -> None:
        if self._background:
            self._background.stop()

    @cached_property
    def _analyzer(self) -> "Analyzer":
        from continuity.api.analyzing.analyzer import Analyzer  # it loads NumPy

        return Analyzer(self._store)
