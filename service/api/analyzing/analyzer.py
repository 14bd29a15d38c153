"""Works through what is pending, a batch at a time: read, embed, score, append."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from continuity.analysis.models.embedder import Embedder, EmbedderError, UnusableVectorsError
from continuity.analysis.models.embedding import embed_passages
from continuity.analysis.models.vectors import to_blob
from continuity.analysis.scoring.scores import SCORING
from continuity.analysis.text.passages import SECTION_PASSAGE_TOKENS
from continuity.api.analyzing.turn_scorer import TurnScorer
from continuity.api.store import Store
from continuity.commands.analyses import RecordAnalysis
from continuity.events.errors import ContinuityError
from continuity.events.types import HandoffAnalyzed, SectionRows
from continuity.projections.engine.table_runner import Progress
from continuity.queries.lattice.analysis_input import analysis_inputs
from continuity.queries.lattice.pending import (
    outdated_turns,
    pending_handoffs,
    pending_turns,
    sections_to_embed,
    turns_with_old_scores,
)
from continuity.queries.scope import Scope

# Each batch is one commit, and is all that an interruption loses.
_TURNS_AT_A_TIME, _HANDOFFS_AT_A_TIME = 512, 16

GoOn = Callable[[], bool]  # asked after each batch


@dataclass
class AnalysisRun:
    embedder: Embedder | None  # None from the moment that it fails
    turns: int = 0
    handoffs: int = 0
    problem: str | None = None


class Analyzer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._one_run = threading.Lock()
        self._scorer = TurnScorer()

    def run(self, *, redo: bool = False, progress: Progress | None = None, go_on: GoOn | None = None) -> AnalysisRun:
        """A run with `go_on` is a background one: it can be stopped, and it yields to another machine's run."""
        tally = AnalysisRun(self._store.embedder)
        with self._one_run:
            try:
                self._work_through(tally, redo, progress, go_on)
            except UnusableVectorsError as error:
                raise ContinuityError(str(error)) from None
            except EmbedderError as error:
                tally.embedder, tally.problem = None, str(error)
                if not redo:  # the turns that came with a vector need no model
                    self._work_through(tally, redo, progress, go_on)
        return tally

    def _work_through(self, tally: AnalysisRun, redo: bool, progress: Progress | None, go_on: GoOn | None) -> None:
        model = tally.embedder.name if tally.embedder else None
        turns, handoffs = self._store.ask(lambda scope: _work(scope, model, redo, in_background=bool(go_on)))
        batches = [(self._analyze_handoffs, batch) for batch in _batches(handoffs, _HANDOFFS_AT_A_TIME)]
        batches += [(self._analyze_turns, batch) for batch in _batches(turns, _TURNS_AT_A_TIME)]
        done = 0
        for analyze, positions in batches:
            with self._store.log.analysis_lock(wait=go_on is None) as held:
                if not held:
                    return
                analyze(tally, positions, redo)
            done += len(positions)
            if progress:
                progress(done, len(turns) + len(handoffs))
            if go_on and not go_on():
                return

    def _analyze_turns(self, tally: AnalysisRun, positions: Sequence[int], redo: bool) -> None:
        read_at, threads = self._store.ask(lambda scope: (scope.view.position, analysis_inputs(scope, positions)))
        analyses = self._scorer.analyses(threads, tally.embedder, redo)
        tally.turns += self._record(
            [RecordAnalysis(analysis=analysis, vectors=vectors, read_at=read_at) for analysis, vectors in analyses]
        )

    def _analyze_handoffs(self, tally: AnalysisRun, positions: Sequence[int], redo: bool) -> None:
        def read(scope: Scope) -> tuple[int, dict[str, list[str]]]:
            return scope.view.position, sections_to_embed(scope.view, positions, model if redo else None)

        if tally.embedder is None:
            return
        model = tally.embedder.name
        read_at, handoffs = self._store.ask(read)
        texts = [text for sections in handoffs.values() for text in sections]
        embedded = iter(embed_passages(tally.embedder, texts, SECTION_PASSAGE_TOKENS))
        commands = []
        for handoff, sections in handoffs.items():
            matrices = [next(embedded) for _ in sections]
            rows, body = np.concatenate(matrices), SectionRows(rows=tuple(map(len, matrices)))
            analysis = HandoffAnalyzed(of=handoff, embedding_model=model, width=rows.shape[1], body=body)
            commands.append(RecordAnalysis(analysis=analysis, vectors=to_blob(rows), read_at=read_at))
        tally.handoffs += self._record(commands)

    def _record(self, commands: Sequence[RecordAnalysis]) -> int:
        return sum(not outcome.duplicate for outcome in self._store.handle(commands)) if commands else 0


def _work(scope: Scope, model: str | None, redo: bool, *, in_background: bool) -> tuple[list[int], list[int]]:
    """The positions of the turns, and of the handoffs. In the background, old scores are renewed a batch a run."""
    old = turns_with_old_scores(scope.view, model, SCORING)[: _TURNS_AT_A_TIME if in_background else None]
    if model is None:
        return pending_turns(scope.view, with_vectors_only=True) + old, []
    if redo:
        return list(dict.fromkeys(outdated_turns(scope, model) + old)), pending_handoffs(scope.view, model)
    return pending_turns(scope.view) + old, pending_handoffs(scope.view)


def _batches(positions: list[int], size: int) -> list[list[int]]:
    return [positions[start : start + size] for start in range(0, len(positions), size)]
