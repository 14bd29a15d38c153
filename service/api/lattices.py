"""Analysis, and the lattices and overlays built from it."""

from functools import cached_property
from typing import TYPE_CHECKING

from continuity.api.store import Methods
from continuity.events.errors import ContinuityError
from continuity.events.types import Model
from continuity.projections.views import Progress
from continuity.queries.pending import pending_analyses

if TYPE_CHECKING:
    from continuity.api.analyzer import Analyzer


class Analyzed(Model):
    turns: int
    handoffs: int
    pending: int  # turns that still wait
    warning: str | None  # why the model could not be had


class Lattices(Methods):
    def analyze(self, *, redo: bool = False, progress: Progress | None = None) -> Analyzed:
        """Embed and score whatever is pending. Without a model, that stays pending.

        `redo` also replaces what another model, another tool, the caller or an older overlay description gave.
        """
        embedder = self._store.embedder
        if redo and embedder is None:
            raise ContinuityError(
                "redo: the embedder is off; set `embedder` to the model that the store should move to"
            )
        tally = self._analyzer.run(embedder, redo, progress)
        pending = self._store.ask(pending_analyses)
        return Analyzed(turns=tally.turns, handoffs=tally.handoffs, pending=pending, warning=tally.problem)

    @cached_property
    def _analyzer(self) -> "Analyzer":
        from continuity.api.analyzer import Analyzer

        return Analyzer(self._store)

    def _start_background(self) -> None: ...

    def _stop_background(self) -> None: ...
