"""Taking in what Sigma has recorded: turns with their scores and edges, and the figures of a compression."""

from typing import Annotated, Literal

from pydantic import Field

from continuity.commands.analyses import analysis_of
from continuity.commands.command import Decision, DecisionContext, Input
from continuity.commands.fields import Key, Label
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.sessions import RecordCompaction
from continuity.commands.state import TurnHead
from continuity.commands.turns.record import RecordTurn
from continuity.events.envelope import Draft, event_id
from continuity.events.types import Compression, ContextCompacted, EdgeType, TurnAnalyzed, TurnScores

Number = Annotated[int, Field(ge=-(2**31), le=2**31)] | Annotated[float, Field(allow_inf_nan=False)]


class SigmaScores(Input):
    novelty: Number
    importance: Number
    is_paradigm_shift: bool
    overlay_scores: dict[Key, Number]
    tags: tuple[Label, ...]
    links: tuple[tuple[EdgeType, Literal["from", "to"], Key, Number], ...]


class ImportScoredTurn(RecordTurn):
    """A lattice's scores replace those pieced together from overlays, but not the other way round."""

    source_key: Key
    scores: SigmaScores | None
    from_lattice: bool

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        known = state.event(event_id(self.source_key))
        # A lattice is one segment however long its pauses were, or its edges would be cut.
        unsplit = context._replace(lifecycle=Lifecycle(0, -1, context.lifecycle.zone))
        bare = self.model_copy(update={"embedding": None}) if self.scores else self
        yield from RecordTurn.decide(bare, unsplit)

        turn = state.event(event_id(self.source_key))
        erased = turn and (head := state.get(TurnHead, turn.id)) and head.erased
        if turn and self.scores and not erased and (self.from_lattice or not known):
            analyzed = TurnAnalyzed(
                of=turn.id,
                imported=True,
                given=bool(self.embedding),
                embedding_model=self.embedding_model if self.embedding else None,
                width=len(self.embedding) // 4 if self.embedding else None,
                body=TurnScores(**vars(self.scores)),
            )
            source_key = f"analysis:{turn.id}:{'lattice' if self.from_lattice else 'overlays'}"
            yield analysis_of(state, turn, analyzed, source_key, self.embedding)


class ImportCompression(RecordCompaction):
    original_turn_count: Annotated[int, Field(ge=0, le=2**31)]
    compressed_turn_count: Annotated[int, Field(ge=0, le=2**31)]
    compression_ratio: Number

    def decide(self, context: DecisionContext) -> Decision:
        figures = Compression(**self.model_dump(include=set(Compression.model_fields)))
        for step in super().decide(context):
            if isinstance(step, Draft) and isinstance(step.data, ContextCompacted):
                step = step._replace(data=ContextCompacted(compression=figures, body=step.data.body))
            yield step
