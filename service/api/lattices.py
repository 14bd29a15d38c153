"""Analysis, and the lattices and overlays built from it."""

from functools import cached_property
from typing import TYPE_CHECKING

from continuity.analysis.scoring.overlays import Overlay, find_overlay
from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.tokens import count_tokens
from continuity.api.analyzing.background import Background
from continuity.api.arguments import count_of, query_text
from continuity.api.store import Methods
from continuity.commands.analyses import DescribeOverlay, RecordCompression
from continuity.commands.projects.project import Project
from continuity.events.errors import ContinuityError
from continuity.events.types import Model
from continuity.projections.engine.table_runner import Progress
from continuity.projections.files.lattice_graph import Graph
from continuity.queries.lattice.compaction import SMALLEST_BUDGET, Plan, plan_compression, tokens_in_context
from continuity.queries.lattice.overlays import OverlayTurns, overlay_turns
from continuity.queries.lattice.pending import pending_turns
from continuity.queries.lattice.resume import Resumed, find_segment, resume
from continuity.queries.scope import AsOf, Scope

# These bring in NumPy, so they are loaded when they are first needed.
if TYPE_CHECKING:
    from continuity.api.analyzing.analyzer import Analyzer
    from continuity.queries.context import Context
    from continuity.queries.ranking.query import QueryVector

DEFAULT_RECAP_TOKENS = 8_000


class Analyzed(Model):
    turns: int
    handoffs: int
    pending: int  # turns that still wait
    warning: str | None  # why the model could not be had


class Compacted(Model):
    position: int | None  # None where it was not due, and nothing was recorded
    segment_key: str
    text: str
    tokens: int
    tokens_before: int
    original_turn_count: int
    compressed_turn_count: int
    compression_ratio: float


class Lattices(Methods):
    _background: Background | None = None

    if TYPE_CHECKING:

        def _query_vector(self, text: str) -> "QueryVector | None": ...

    def analyze(self, *, redo: bool = False, progress: Progress | None = None) -> Analyzed:
        """Embed and score whatever is pending. Without a model, that stays pending.

        `redo` also replaces what another model, another tool, the caller or an older overlay description gave.
        """
        if redo and self._store.embedder is None:
            raise ContinuityError("redo: the embedder is off; set `embedder` to the model to move the store to")
        tally = self._analyzer.run(redo=redo, progress=progress)
        pending = self._store.ask(lambda scope: len(pending_turns(scope.view)))
        return Analyzed(turns=tally.turns, handoffs=tally.handoffs, pending=pending, warning=tally.problem)

    def resume(
        self, session_id: str, as_of: AsOf = None, *, project: str | None = None, family: str | None = None
    ) -> Resumed:
        """Return the lattice of the session's latest segment, and its turns' analyses. No model is called."""
        due_at = self._store.settings.compact_at_tokens
        return self._store.ask(lambda scope: resume(scope, session_id, due_at), as_of, project, family)

    def compact(self, session_id: str, budget: int = DEFAULT_RECAP_TOKENS, *, if_due: bool = False) -> Compacted:
        """Record a compression of the session's latest segment, and return its recap. The log keeps every turn."""

        def plan(scope: Scope) -> tuple[str, int, Plan]:
            graph = Graph(scope.view, find_segment(scope, session_id)[0])
            return graph.segment, tokens_in_context(graph), plan_compression(graph, budget)

        budget = count_of("budget", budget, SMALLEST_BUDGET) or DEFAULT_RECAP_TOKENS
        segment, before, (compression, last_turn, text) = self._store.ask(plan)
        position = None
        if before >= self._store.settings.compact_at_tokens or not if_due:
            [outcome] = self._store.handle([RecordCompression(compression=compression, last_turn=last_turn)])
            position = outcome.envelope.position if outcome.envelope else None
            self._store.files.flush()
        figures = compression.model_dump(exclude={"kept"})
        return Compacted(
            position=position,
            segment_key=segment,
            text=text,
            tokens=count_tokens(text),
            tokens_before=before,
            **figures,
        )

    def context(
        self,
        message: str,
        project: str | None = None,
        family: str | None = None,
        *,
        session_id: str | None = None,
        budget: int | None = None,
        as_of: AsOf = None,
    ) -> "Context":
        """Return up to five earlier turns that bear on the message, leaving out what `session_id` still has in view."""
        from continuity.queries.context import context
        from continuity.queries.ranking.query import parse_query

        message = query_text("message", message)
        budget = count_of("budget", budget)
        vector = self._query_vector(message)
        session = None if session_id is None else clean(str(session_id))
        return self._store.ask(
            lambda scope: context(scope, parse_query(message, scope, vector), session, budget), as_of, project, family
        )

    def overlay(
        self,
        name: str,
        project: str | None = None,
        family: str | None = None,
        *,
        limit: int | None = 10,
        as_of: AsOf = None,
    ) -> OverlayTurns:
        """Return an overlay's description and its turns, the highest score first."""
        overlay = _overlay(name)
        limit = count_of("limit", limit)
        return self._store.ask(lambda scope: overlay_turns(scope, overlay, limit), as_of, project, family)

    def describe_overlay(self, name: str, description: str | None, project: "str | Project | None" = None) -> None:
        """Have the project's turns scored against this text from now on. None brings back the built-in one."""
        self._store.handle([DescribeOverlay.of(overlay=_overlay(name).key, description=description, project=project)])

    @cached_property
    def _analyzer(self) -> "Analyzer":
        from continuity.api.analyzing.analyzer import Analyzer

        return Analyzer(self._store)

    def _start_background(self) -> None:
        if self._store.settings.background:
            self._background = Background(self._store, lambda go_on: self._analyzer.run(go_on=go_on).problem)
            self._store.listeners.append(self._background.notice)

    def _stop_background(self) -> None:
        if self._background:
            self._background.stop()


def _overlay(name: str) -> Overlay:
    try:
        return find_overlay(str(name))
    except ValueError as error:
        raise ContinuityError(str(error)) from None
