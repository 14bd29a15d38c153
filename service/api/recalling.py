"""Finding turns, and marking what has been replaced."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from continuity.api.store import Methods
from continuity.queries.scope import AsOf

if TYPE_CHECKING:
    from continuity.queries.ranking.query import QueryVector
    from continuity.queries.recall import Recall


class Recalling(Methods):
    def recall(
        self,
        query: str,
        project: str | None = None,
        family: str | None = None,
        limit: int | None = 10,
        budget: int | None = None,
        embedding: Sequence[float] | None = None,
        as_of: AsOf = None,
    ) -> "Recall":
        """Find the turns that best match the query, and quote them in order of time."""
        from continuity.queries.ranking.query import parse_query
        from continuity.queries.recall import recall

        return self._store.ask(
            lambda scope: recall(scope, parse_query(query, scope), limit, budget), as_of, project, family
        )

    def _query_vector(self, text: str) -> "QueryVector | None":
        """None where there is no model at hand: a reader never waits for a download."""
        from continuity.analysis.embedder import EmbedderError
        from continuity.queries.ranking.query import QueryVector

        embedder = self._store.embedder
        if embedder is None or not text.strip():
            return None
        try:
            return QueryVector(embedder.embed_query(text), embedder.name)
        except EmbedderError:
            return None
