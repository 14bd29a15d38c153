"""Finding turns, and marking what has been replaced."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.api.arguments import count_of, query_text
from continuity.api.store import Methods
from continuity.commands.annotations import Supersede
from continuity.commands.command import Input
from continuity.commands.fields import Key, Vector
from continuity.commands.turns.record import SUPPLIED_MODEL
from continuity.events.types import Model
from continuity.queries.scope import AsOf, Scope
from continuity.queries.supersession_target import find_target
from continuity.queries.wording import inert

if TYPE_CHECKING:
    from continuity.queries.ranking.query import QueryVector
    from continuity.queries.recall import Citation, Recall

_ANSWER_TOKENS = 400  # at most, for a chat model's answer
_FOREIGN_TRUST = 0.3  # in the default model, which knows English, for a query in another script


class Supersession(Model):
    position: int
    mark: str
    text: str  # what now counts as replaced; of a whole handoff, its title
    by: str | None
    duplicate: bool


class _Supplied(Input):
    embedding: Vector | None
    embedding_model: Key | None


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
        *,
        embedding_model: str | None = None,
    ) -> "Recall":
        """Find the turns that best match the query, and quote them in order of time.

        With a budget and `limit=None`, they fill the budget. `embedding` is the query's vector, for turns whose vectors
        were supplied.
        """
        from continuity.queries.ranking.query import parse_query
        from continuity.queries.recall import cite, compose

        query = query_text("query", query)
        limit, budget = count_of("limit", limit), count_of("budget", budget)
        supplied = _Supplied.of(embedding=embedding, embedding_model=embedding_model)
        own_vector = None if supplied.embedding else self._query_vector(query)

        def search(guesses: Sequence[str], room: int | None) -> "list[Citation]":
            def ask(scope: Scope) -> "list[Citation]":
                vector = own_vector or self._supplied_vector(scope, supplied)
                return cite(scope, parse_query(query, scope, vector, guesses=guesses), limit, room)

            return self._store.ask(ask, as_of, project, family)

        if self._store.settings.chat_url and query.strip():
            return self._recall_with_chat(query, search, budget)
        return compose(search((), budget), budget)

    def supersede(self, mark: str, *, by: str | None = None, decision: str | None = None) -> Supersession:
        """Mark a turn, a handoff or a section as replaced, perhaps `by` another. It stays findable, and says so.

        `decision` is a few words from the one list item or sentence that is replaced, where the rest still stands.
        """
        old, new = self._store.ask(
            lambda scope: (find_target(scope, mark, decision), None if by is None else find_target(scope, by))
        )
        [outcome] = self._store.handle(
            [Supersede(target=old.reference, span=old.span, by=new.reference if new else None)]
        )
        assert outcome.envelope
        return Supersession(
            position=outcome.envelope.position,
            mark=old.mark,
            text=old.text,
            by=new.mark if new else None,
            duplicate=outcome.duplicate,
        )

    def _recall_with_chat(
        self, query: str, search: "Callable[[Sequence[str], int | None], list[Citation]]", budget: int | None
    ) -> "Recall":
        """The model reads the question and words the answer. If it fails at either, the answer is extractive."""
        from continuity.analysis.models.chat import ChatError, ChatModel
        from continuity.queries.recall import compose

        settings = self._store.settings
        model = ChatModel(settings.chat_url or "", settings.chat_model, settings.chat_api_key)
        tokens = _ANSWER_TOKENS if budget is None else min(_ANSWER_TOKENS, budget // 3)
        room = budget and budget - tokens
        try:
            citations = search(model.search_words(query, [overlay.name for overlay in OVERLAYS]), room)
            answer = model.answer(query, compose(citations, room).text, tokens) if citations else ""
        except ChatError as error:
            warning = f"{error}, so the answer is extractive; check the settings chat_url and chat_model"
            self._store.diagnostics.log("warning", warning)
            return compose(search((), budget), budget).model_copy(update={"warnings": [warning]})
        return compose(citations, room, clip(inert(answer), tokens - 1))

    def _query_vector(self, text: str) -> "QueryVector | None":
        """None where there is no model at hand: a reader never waits for a download."""
        embedder = self._store.embedder
        if embedder is None or not text.strip():
            return None
        from continuity.analysis.models.embedder import EmbedderError
        from continuity.analysis.models.embedding import DEFAULT_MODEL
        from continuity.queries.ranking.query import QueryVector

        try:
            vector = QueryVector(embedder.embed_query(clean(text)), embedder.name)
        except EmbedderError:
            return None
        is_foreign = count_tokens(text) > len(text) / 2
        return vector._replace(trust=_FOREIGN_TRUST) if is_foreign and vector.model == DEFAULT_MODEL else vector

    def _supplied_vector(self, scope: Scope, supplied: _Supplied) -> "QueryVector | None":
        from continuity.analysis.models.vectors import from_blob
        from continuity.queries.ranking.meaning import model_of_width
        from continuity.queries.ranking.query import QueryVector

        if supplied.embedding is None:
            return None
        [values] = from_blob(supplied.embedding, len(supplied.embedding) // 4)
        model = model_of_width(scope, len(values), supplied.embedding_model, SUPPLIED_MODEL)
        return QueryVector(values, model) if model else None
