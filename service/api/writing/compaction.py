"""Records a compression of a lattice, and returns its recap."""

from continuity.analysis.text.tokens import count_tokens
from continuity.api.request import count_of
from continuity.api.store import Store
from continuity.commands.analyses import RecordCompression
from continuity.events.types import Model
from continuity.queries.lattice.compaction import SMALLEST_BUDGET, Plan, plan_compression, tokens_in_context
from continuity.queries.lattice.resume import graph_named, segment_named
from continuity.queries.scope import Scope

DEFAULT_RECAP_TOKENS = 8_000


class Compacted(Model):
    position: int | None  # None where it was not due, and nothing was recorded
    segment_key: str
    text: str
    tokens: int
    tokens_before: int
    original_turn_count: int
    compressed_turn_count: int
    compression_ratio: float


def compact(store: Store, session_id: str, budget: int, *, if_due: bool) -> Compacted:
    def plan(scope: Scope) -> tuple[str, int, Plan]:
        segment, _ = segment_named(scope, session_id)
        graph = graph_named(scope, session_id, segment)
        return segment, tokens_in_context(graph), plan_compression(graph, budget)

    budget = count_of("budget", budget, SMALLEST_BUDGET) or DEFAULT_RECAP_TOKENS
    segment, before, (compression, last_turn, text) = store.ask(plan)
    position = None
    if before >= store.settings.compact_at_tokens or not if_due:
        [outcome] = store.handle([RecordCompression(compression=compression, last_turn=last_turn)])
        position = outcome.envelope.position if outcome.envelope else None
        store.files.flush()
    figures = compression.model_dump(exclude={"kept"})
    return Compacted(
        position=position,
        segment_key=segment,
        text=text,
        tokens=count_tokens(text),
        tokens_before=before,
        **figures,
    )
