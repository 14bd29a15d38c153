"""Works through what is pending, a batch at a time: read, embed, score, append."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from continuity.analysis.models.embedder import (
    Embedder,
    EmbedderError,
    GoOn,
    Refusal,
    StoppedError,
    UnusableVectorsError,
)
from continuity.analysis.models.embedding import embed_passages
from continuity.analysis.models.vectors import to_blob
from continuity.analysis.scoring.scores import SCORING
from continuity.analysis.text.passages import SECTION_PASSAGE_TOKENS
from continuity.api.analyzing.turn_scorer import TurnScorer
from continuity.api.store import Store
from continuity.commands.analyses import RecordAnalysis
from continuity.events.errors import ContinuityError
from continuity.events.marks import Mark
from continuity.events.types import HandoffAnalyzed, SectionRows
from continuity.projections.engine.table_runner import Progress
from continuity.projections.tables.turns import Turn
from continuity.queries.lattice.analysis_input import analysis_inputs
from continuity.queries.lattice.pending import (
    outdated_turns,
    pending_handoffs,
    pending_turns,
    sections_to_embed,
    turns_with_old_scores,
)
from continuity.queries.scope import Scope
from continuity.queries.wording import counted

# Each batch is one commit, and is all that an interruption loses.
_TURNS_AT_A_TIME, _HANDOFFS_AT_A_TIME = 512, 16
_MARKS_SHOWN = 5


@dataclass
class AnalysisRun:
    embedder: Embedder | None  # None from the moment that it fails
    turns: int = 0
    handoffs: int = 0
    problem: str | None = None  # why the model could not be had
    refused: dict[int, str] = field(default_factory=dict)  # what to call each turn or handoff, by its position
    refusal: Refusal | None = None

    def note_refusal(self, position: int, name: str, refusal: Refusal) -> None:
        self.refused[position], self.refusal = name, refusal

    @property
    def refusal_warning(self) -> str | None:
        if self.refusal is None:
            return None
        names = list(self.refused.values())
        shown = ", ".join(names[:_MARKS_SHOWN]) + (", ..." if len(names) > _MARKS_SHOWN else "")
        return (
            f"no vector for {counted(len(names), 'text')} ({shown}), as {self.refusal.reason}; "
            "such a text is still found by its words, and the next analysis tries it again"
        )


class Analyzer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._one_run = threading.Lock()
        self._scorer = TurnScorer()
        self._refused: set[int] = set()  # positions that background runs pass over

    def run(self, *, redo: bool = False, progress: Progress | None = None, go_on: GoOn | None = None) -> AnalysisRun:
        """A run with `go_on` is a background one: it can be stopped, and it yields to another machine's run."""
        embedder = self._store.embedder
        tally = AnalysisRun(replace(embedder, go_on=go_on) if embedder and go_on else embedder)
        with self._one_run:
            try:
                self._work_through(tally, redo, progress, go_on)
            except StoppedError:
                pass
            except UnusableVectorsError as error:
                raise ContinuityError(str(error)) from None
            except EmbedderError as error:
                tally.embedder, tally.problem = None, str(error)
                if not redo:  # the turns that came with a vector need no model
                    self._work_through(tally, redo, progress, go_on)
            self._refused.update(tally.refused)
        return tally

    def _work_through(self, tally: AnalysisRun, redo: bool, progress: Progress | None, go_on: GoOn | None) -> None:
        model = tally.embedder.name if tally.embedder else None
        turns, handoffs = self._store.ask(lambda scope: _work(scope, model, redo, in_background=bool(go_on)))
        if go_on:
            turns, handoffs = ([at for at in each if at not in self._refused] for each in (turns, handoffs))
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
        def refused(turn: Turn, refusal: Refusal) -> None:
            tally.note_refusal(turn.position, turn.mark, refusal)

        read_at, threads = self._store.ask(lambda scope: (scope.view.position, analysis_inputs(scope, positions)))
        commands, fault = _until_fault(
            RecordAnalysis(analysis=analysis, vectors=vectors, read_at=read_at)
            for analysis, vectors in self._scorer.analyses(threads, tally.embedder, redo, refused)
        )
        tally.turns += self._record(commands)
        if fault:
            raise fault

    def _analyze_handoffs(self, tally: AnalysisRun, positions: Sequence[int], redo: bool) -> None:
        if tally.embedder:
            commands, fault = _until_fault(self._handoff_analyses(tally, tally.embedder, positions, redo))
            tally.handoffs += self._record(commands)
            if fault:
                raise fault

    def _handoff_analyses(
        self, tally: AnalysisRun, embedder: Embedder, positions: Sequence[int], redo: bool
    ) -> Iterator[RecordAnalysis]:
        def read(scope: Scope) -> tuple[int, dict[tuple[int, str], list[str]]]:
            return scope.view.position, sections_to_embed(scope.view, positions, embedder.name if redo else None)

        read_at, handoffs = self._store.ask(read)
        texts = [text for sections in handoffs.values() for text in sections]
        embedded = embed_passages(embedder, texts, SECTION_PASSAGE_TOKENS)
        for (position, handoff), sections in handoffs.items():
            answers = [next(embedded) for _ in sections]
            if refusal := next((each for each in answers if isinstance(each, Refusal)), None):
                tally.note_refusal(position, str(Mark("h", position)), refusal)
                continue
            matrices = [each for each in answers if not isinstance(each, Refusal)]
            rows, body = np.concatenate(matrices), SectionRows(rows=tuple(map(len, matrices)))
            analysis = HandoffAnalyzed(of=handoff, embedding_model=embedder.name, width=rows.shape[1], body=body)
            yield RecordAnalysis(analysis=analysis, vectors=to_blob(rows), read_at=read_at)

    def _record(self, commands: Sequence[RecordAnalysis]) -> int:
        return sum(not outcome.duplicate for outcome in self._store.handle(commands)) if commands else 0


def _until_fault(analyses: Iterator[RecordAnalysis]) -> tuple[list[RecordAnalysis], EmbedderError | None]:
    """What the model gave before it failed is kept, or a tight quota would never let one batch through."""
    made = []
    try:
        for analysis in analyses:
            made.append(analysis)
    except EmbedderError as fault:
        return made, fault
    return made, None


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
