"""Gives the turns of a batch their vectors and scores, keeping what was supplied or imported."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence

from continuity.analysis.models.embedder import Embedder, Refusal
from continuity.analysis.models.embedding import embed_passages
from continuity.analysis.models.vectors import Vectors, from_small_blob, to_blob, to_small_blob, unit, whole_vector
from continuity.analysis.scoring.overlay_scores import OverlayMeanings, OverlayWords
from continuity.analysis.scoring.scores import (
    REMEMBERED_TURNS,
    SCORING,
    USUAL_UNRELATED_DISTANCE,
    RecentTurns,
    Remembered,
)
from continuity.analysis.scoring.speech import Speech
from continuity.analysis.scoring.tags import names, semantic_tags
from continuity.analysis.scoring.tool_words import arguments_of, without_tools
from continuity.events.types import Link, TurnAnalyzed, TurnScores
from continuity.projections.tables.analyses import calls_in, gist_of
from continuity.projections.tables.turns import Turn
from continuity.queries.lattice.analysis_input import AnalysisInput, Entry

Finding = tuple[TurnAnalyzed, bytes | None]

_MACHINE_MADE = ("heartbeat", "notice", "interruption")  # their words have no substance, however novel


class TurnScorer:
    def __init__(self) -> None:
        self._meanings: dict[tuple[str | None, ...], OverlayMeanings] = {}

    def analyses(
        self,
        threads: Sequence[AnalysisInput],
        embedder: Embedder | None,
        redo: bool,
        refused: Callable[[Turn, Refusal], None],
    ) -> Iterator[Finding]:
        """What was yielded before the model fails is good."""
        texts = [gist_of(entry.turn) for thread in threads for entry in thread.entries if _needs_vectors(entry, redo)]
        embedded = embed_passages(embedder, texts) if embedder else iter(())
        for thread in threads:
            walk = _Walk(OverlayWords(thread.descriptions))
            for entry in thread.entries:
                if embedder and _needs_vectors(entry, redo):
                    meanings = self._meanings_of(walk.words, embedder)
                    if isinstance(rows := next(embedded), Refusal):
                        refused(entry.turn, rows)
                        yield from walk.stored(entry, None)
                    else:
                        yield walk.embedded(entry, embedder.name, rows, meanings, redo)
                elif embedder and not entry.vectors and not entry.turn.content:
                    yield from walk.wordless(entry, embedder.name, redo)
                elif embedder and _has_old_scores(entry) and _is_by(embedder, entry):
                    yield from walk.stored(entry, self._meanings_of(walk.words, embedder))
                else:
                    yield from walk.stored(entry, None)

    def _meanings_of(self, words: OverlayWords, embedder: Embedder) -> OverlayMeanings:
        if words.descriptions not in self._meanings:
            self._meanings[words.descriptions] = OverlayMeanings(words, embedder)
        return self._meanings[words.descriptions]


class _Walk:
    """Goes through a thread in order. Each model has a conversation of its own, so no two are ever compared."""

    def __init__(self, words: OverlayWords) -> None:
        self.words = words
        self._conversations: defaultdict[str, RecentTurns] = defaultdict(RecentTurns)
        self._tools: deque[set[str]] = deque(maxlen=REMEMBERED_TURNS)  # the names that each recent turn called

    def embedded(self, entry: Entry, model: str, exact: Vectors, meanings: OverlayMeanings, redo: bool) -> Finding:
        # As later batches will read them from the tables, so that no score depends on where a batch ends.
        rows = from_small_blob(to_small_blob(exact), exact.shape[1])
        turn, direction, conversation = entry.turn, whole_vector(rows), self._conversations[model]
        imported = entry.analysis if entry.analysis and entry.analysis.imported and not redo else None
        if imported:
            scores = TurnScores.model_validate(imported._asdict())
        else:
            scores = self._scores(turn, rows, direction, conversation, meanings)
        self._remember(conversation, turn, direction, scores.tags)
        analyzed = TurnAnalyzed(
            of=turn.id,
            imported=bool(imported),
            scoring=SCORING,
            embedding_model=model,
            width=rows.shape[1],
            body=scores,
        )
        return analyzed, to_blob(exact)

    def wordless(self, entry: Entry, model: str, redo: bool) -> Iterator[Finding]:
        """It gets no vector, which would be much that of its tools' names."""
        turn, conversation = entry.turn, self._conversations[model]
        tags: Sequence[str] = entry.analysis.tags if entry.analysis else ()
        if entry.asked_for and (redo or entry.is_pending or _has_old_scores(entry)):
            scores = self._scores(turn, None, None, conversation, None)
            tags = scores.tags
            yield TurnAnalyzed(of=turn.id, scoring=SCORING, body=scores), None
        self._remember(conversation, turn, None, tags)

    def stored(self, entry: Entry, meanings: OverlayMeanings | None) -> Iterator[Finding]:
        """A turn that came with its vector is scored without the model, which may not be the one that made it."""
        turn, stored = entry.turn, entry.vectors
        if stored is None:
            return
        rows = stored.rows
        direction = unit(rows[0]) if stored.given else whole_vector(rows)
        conversation = self._conversations[stored.model]
        tags: Sequence[str] = entry.analysis.tags if entry.analysis else ()
        if meanings or (stored.given and entry.asked_for and (entry.is_pending or _has_old_scores(entry))):
            scores = self._scores(turn, rows, direction, conversation, meanings)
            tags = scores.tags
            yield TurnAnalyzed(of=turn.id, scoring=SCORING, body=scores), None
        self._remember(conversation, turn, direction, tags)

    def _scores(
        self,
        turn: Turn,
        rows: Vectors | None,
        direction: Vectors | None,
        conversation: RecentTurns,
        meanings: OverlayMeanings | None,
    ) -> TurnScores:
        calls = calls_in(turn)
        tools = {name for name, _ in calls}.union(*self._tools)
        said, arguments = without_tools(turn.content, tools), without_tools(arguments_of(calls), tools)
        by_person = turn.role == "user" and not turn.agent and turn.kind not in _MACHINE_MADE
        speech = Speech(said if _speaks(turn) else "", arguments, by_person, has_tools=bool(calls))
        overlay_scores = meanings.scores(speech, rows) if meanings and rows is not None else self.words.scores(speech)
        named = names(f"{said}\n{arguments}")
        own = Remembered(turn.turn_id, direction, frozenset(named), _speaks(turn))
        unrelated = meanings.unrelated_distance if meanings else USUAL_UNRELATED_DISTANCE
        found = conversation.score(own, speech, overlay_scores, unrelated)
        links: list[Link] = [("semantic_similarity", "to", other, cosine) for other, cosine in found.similar.items()]
        links += [("conversation_reference", "to", other, 1.0) for other in found.references]
        return TurnScores(
            novelty=found.novelty,
            importance=found.importance,
            is_paradigm_shift=found.is_paradigm_shift,
            overlay_scores=overlay_scores,
            tags=tuple(semantic_tags(named, speech.concepts)),
            links=tuple(links),
        )

    def _remember(self, conversation: RecentTurns, turn: Turn, direction: Vectors | None, tags: Sequence[str]) -> None:
        conversation.remember(Remembered(turn.turn_id, direction, frozenset(tags), _speaks(turn)))
        self._tools.append({name for name, _ in calls_in(turn)})


def _needs_vectors(entry: Entry, redo: bool) -> bool:
    if not (entry.turn.content or entry.vectors):
        return False
    return entry.asked_for and (redo or (entry.is_pending and not (entry.vectors and entry.vectors.given)))


def _has_old_scores(entry: Entry) -> bool:
    old = entry.analysis
    return bool(entry.asked_for and old and not old.imported and old.scoring < SCORING)


def _is_by(embedder: Embedder, entry: Entry) -> bool:
    return bool(entry.vectors and not entry.vectors.given and entry.vectors.model == embedder.name)


def _speaks(turn: Turn) -> bool:
    return turn.kind not in _MACHINE_MADE and bool(turn.content.strip())
