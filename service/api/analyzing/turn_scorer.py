"""Gives the turns of a batch their vectors and scores, keeping what was supplied or imported."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from continuity.analysis.models.embedder import Embedder, Refusal
from continuity.analysis.models.embedding import embed_passages
from continuity.analysis.models.vectors import Vectors, from_blob, to_blob, unit, whole_vector
from continuity.analysis.scoring.overlay_scores import OverlayMeanings, OverlayWords
from continuity.analysis.scoring.scores import USUAL_UNRELATED_DISTANCE, RecentTurns, Remembered, Speech
from continuity.analysis.scoring.tags import names, semantic_tags
from continuity.analysis.text.terms import concepts
from continuity.events.types import Link, TurnAnalyzed, TurnScores
from continuity.projections.tables.analyses import calls_of, gist_of
from continuity.projections.tables.turns import Turn
from continuity.queries.lattice.analysis_input import AnalysisInput, Entry

Finding = tuple[TurnAnalyzed, bytes | None]

_MACHINE_MADE = ("heartbeat", "notice", "interruption")  # their words have no substance, however novel


class TurnScorer:
    def __init__(self) -> None:
        self._meanings: dict[tuple[str, ...], OverlayMeanings] = {}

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
                    if not isinstance(rows := next(embedded), Refusal):
                        yield walk.embedded(entry, embedder.name, rows, meanings, redo)
                        continue
                    refused(entry.turn, rows)
                yield from walk.stored(entry)

    def _meanings_of(self, words: OverlayWords, embedder: Embedder) -> OverlayMeanings:
        if words.descriptions not in self._meanings:
            self._meanings[words.descriptions] = OverlayMeanings(words, embedder)
        return self._meanings[words.descriptions]


class _Walk:
    """Goes through a thread in order. Each model has a conversation of its own, so no two are ever compared."""

    def __init__(self, words: OverlayWords) -> None:
        self.words = words
        self._conversations: dict[tuple[str, int], RecentTurns] = {}

    def embedded(self, entry: Entry, model: str, rows: Vectors, meanings: OverlayMeanings, redo: bool) -> Finding:
        turn, direction, conversation = entry.turn, whole_vector(rows), self._conversation(model, rows)
        imported = entry.analysis if entry.analysis and entry.analysis.imported and not redo else None
        if imported:
            scores = TurnScores.model_validate(imported._asdict())
        else:
            overlay_scores = meanings.scores(gist_of(turn), rows)
            scores = _scores(turn, direction, conversation, overlay_scores, meanings.unrelated_distance)
        conversation.remember(Remembered(turn.turn_id, direction, frozenset(scores.tags)))
        analyzed = TurnAnalyzed(
            of=turn.id, imported=bool(imported), embedding_model=model, width=rows.shape[1], body=scores
        )
        return analyzed, to_blob(rows)

    def stored(self, entry: Entry) -> Iterator[Finding]:
        """A turn that came with its vector is scored without the model, which may not be the one that made it."""
        turn, stored = entry.turn, entry.vectors
        if stored is None:
            return
        rows = from_blob(stored.blob, stored.width)
        direction = unit(rows[0]) if stored.given else whole_vector(rows)
        conversation = self._conversation(stored.model, rows)
        tags: Sequence[str] = entry.analysis.tags if entry.analysis else ()
        if entry.asked_for and entry.is_pending and stored.given:
            scores = _scores(turn, direction, conversation, self.words.scores(gist_of(turn)), USUAL_UNRELATED_DISTANCE)
            tags = scores.tags
            yield TurnAnalyzed(of=turn.id, body=scores), None
        conversation.remember(Remembered(turn.turn_id, direction, frozenset(tags)))

    def _conversation(self, model: str, rows: Vectors) -> RecentTurns:
        return self._conversations.setdefault((model, rows.shape[1]), RecentTurns())


def _needs_vectors(entry: Entry, redo: bool) -> bool:
    return entry.asked_for and (redo or (entry.is_pending and not (entry.vectors and entry.vectors.given)))


def _scores(
    turn: Turn, direction: Vectors, conversation: RecentTurns, overlay_scores: Mapping[str, float], unrelated: float
) -> TurnScores:
    named = names(f"{turn.content}\n{calls_of(turn)}")
    content = "" if turn.kind in _MACHINE_MADE else turn.content
    by_person = turn.role == "user" and not turn.agent and turn.kind not in _MACHINE_MADE
    speech = Speech(content, concepts(content), by_person, has_tools=bool(turn.tools_json))
    own = Remembered(turn.turn_id, direction, frozenset(named))
    found = conversation.score(own, speech, max(overlay_scores.values()), unrelated)
    links: list[Link] = [("semantic_similarity", "to", other, cosine) for other, cosine in found.similar.items()]
    links += [("conversation_reference", "to", other, 1.0) for other in found.references]
    return TurnScores(
        novelty=found.novelty,
        importance=found.importance,
        is_paradigm_shift=found.is_paradigm_shift,
        overlay_scores=dict(overlay_scores),
        tags=tuple(semantic_tags(named, speech.concepts)),
        links=tuple(links),
    )
