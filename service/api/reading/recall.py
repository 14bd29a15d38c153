"""Searches turns: gets the query its vector, and with a chat model an answer in words."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from continuity.analysis.models.default import DEFAULT_MODEL
from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.api.request import count_of, query_text
from continuity.api.store import Store, Within
from continuity.commands.command import Input
from continuity.commands.fields import Key, Vector
from continuity.commands.turns.record import SUPPLIED_MODEL
from continuity.projections.tables.analyses import has_vectors
from continuity.queries.scope import Scope
from continuity.queries.wording import inert

if TYPE_CHECKING:
    from continuity.queries.context import Context
    from continuity.queries.ranking.query import QueryVector
    from continuity.queries.recall import Citation, Recall

_ANSWER_TOKENS = 400  # at most, for a chat model's answer
_FOREIGN_TRUST = 0.3  # in the default model, which knows English, for a query in another script


class _Supplied(Input):
    embedding: Vector | None
    embedding_model: Key | None


def recall(
    store: Store,
    query: str,
    limit: int | None,
    budget: int | None,
    embedding: Sequence[float] | None,
    embedding_model: str | None,
    within: Within,
) -> "Recall":
    from continuity.queries.ranking.query import parse_query
    from continuity.queries.recall import cite, compose

    query = query_text("query", query)
    limit, budget = count_of("limit", limit), count_of("budget", budget)
    supplied = _Supplied.of(embedding=embedding, embedding_model=embedding_model)
    own_vector = None if supplied.embedding else query_vector(store, query)

    def search(guesses: Sequence[str], room: int | None) -> "list[Citation]":
        def ask(scope: Scope) -> "list[Citation]":
            vector = own_vector or _supplied_vector(scope, supplied)
            return cite(scope, parse_query(query, scope, vector, guesses=guesses), limit, room)

        return store.ask(ask, *within)

    if store.settings.chat_url and query.strip():
        return _recall_with_chat(store, query, search, budget)
    return compose(search((), budget), budget)


def context(store: Store, message: str, session_id: str | None, budget: int | None, within: Within) -> "Context":
    from continuity.queries.context import context
    from continuity.queries.ranking.query import parse_query

    message = query_text("message", message)
    budget = count_of("budget", budget)
    vector = query_vector(store, message)

    def ask(scope: Scope) -> "Context":
        session = None if session_id is None else scope.names.whole_id(clean(str(session_id)))
        return context(scope, parse_query(message, scope, vector), session, budget)

    return store.ask(ask, *within)


def _recall_with_chat(
    store: Store, query: str, search: "Callable[[Sequence[str], int | None], list[Citation]]", budget: int | None
) -> "Recall":
    """The model reads the question and words the answer. If it fails at either, the answer is extractive."""
    from continuity.analysis.models.chat import ChatError, ChatModel
    from continuity.queries.recall import compose

    settings = store.settings
    model = ChatModel(settings.chat_url or "", settings.chat_model, settings.chat_api_key)
    tokens = _ANSWER_TOKENS if budget is None else min(_ANSWER_TOKENS, budget // 3)
    room = budget and budget - tokens
    try:
        citations = search(model.search_words(query, [overlay.name for overlay in OVERLAYS]), room)
        answer = model.answer(query, compose(citations, room).text, tokens) if citations else ""
    except ChatError as error:
        warning = f"{error}, so the answer is extractive; check the settings chat_url and chat_model"
        store.diagnostics.log("warning", warning)
        return compose(search((), budget), budget).model_copy(update={"warnings": [warning]})
    return compose(citations, room, clip(inert(answer), tokens - 1))


def query_vector(store: Store, text: str) -> "QueryVector | None":
    """None where there is nothing to compare it with, or no model at hand: a reader never waits for a download."""
    if store.settings.embedder_is_off or not text.strip() or not store.ask(lambda scope: has_vectors(scope.view)):
        return None
    return embedded_query(store, text)


def embedded_query(store: Store, text: str) -> "QueryVector | None":
    if (embedder := store.embedder) is None:
        return None
    from continuity.analysis.models.embedder import EmbedderError
    from continuity.analysis.text.filler import subject_of
    from continuity.queries.ranking.query import QueryVector

    try:
        vector = QueryVector(embedder.embed_query(subject_of(clean(text))), embedder.name)
    except EmbedderError:
        return None
    is_foreign = count_tokens(text) > len(text) / 2
    return vector._replace(trust=_FOREIGN_TRUST) if is_foreign and vector.model == DEFAULT_MODEL else vector


def _supplied_vector(scope: Scope, supplied: _Supplied) -> "QueryVector | None":
    from continuity.analysis.models.vectors import from_blob
    from continuity.queries.ranking.meaning import model_of_width
    from continuity.queries.ranking.query import QueryVector

    if supplied.embedding is None:
        return None
    [values] = from_blob(supplied.embedding, len(supplied.embedding) // 4)
    model = model_of_width(scope, len(values), supplied.embedding_model, SUPPLIED_MODEL)
    return QueryVector(values, model) if model else None
