"""A model behind an OpenAI-compatible `/embeddings` endpoint, such as Ollama's."""

from collections.abc import Iterator, Sequence

import httpx
import numpy as np

from continuity.analysis.models.embedder import EmbedderError, GoOn, Refusal, UnusableVectorsError
from continuity.analysis.models.endpoint import Reply, post, url_of
from continuity.analysis.models.rate_limit import RateLimit, RateLimitedError
from continuity.analysis.models.vectors import VectorError, Vectors, checked_vector, unit
from continuity.analysis.text.cleaning import clean, one_line
from continuity.analysis.text.documents import LimitError, parse_json
from continuity.analysis.text.passages import PASSAGE_TOKENS
from continuity.analysis.text.tokens import clip

_BATCH_TEXTS = 64
_BATCH_SECONDS = 120
_QUERY_SECONDS = 2
_QUERY_CHARACTERS = 8_000
_MAX_REPLY = 64 << 20  # twice a full batch of the widest vectors
_TRIES = 6  # in a row, against a rate limit
# What servers, and the firewalls before them, answer to a request that is too large or to a text that they dislike.
_ABOUT_THE_TEXTS = (400, 403, 413, 422, 500)
_HARMLESS = "hello"


class _RefusedError(EmbedderError):
    """Fewer or other texts may fare better."""


class EndpointEmbedder:
    def __init__(self, model: str, base_url: str, api_key: str | None = None) -> None:
        self.name = model
        self._url = url_of(base_url, "/embeddings")
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._width: int | None = None
        self._limit = RateLimit()

    def embed_each(self, texts: Sequence[str], go_on: GoOn) -> Iterator[Vectors | Refusal]:
        """Halving a refused batch finds both the size that the server takes and the one text that it does not."""
        done, size = 0, _BATCH_TEXTS
        with httpx.Client(timeout=_BATCH_SECONDS) as client:
            while batch := texts[done : done + size]:
                try:
                    vectors = self._request_patiently(client, batch, go_on)
                except (_RefusedError, UnusableVectorsError):
                    if len(batch) > 1:
                        size = len(_half(batch))
                    else:
                        yield self._second_opinion(client, batch[0], go_on)
                        done, size = done + 1, _BATCH_TEXTS
                else:
                    yield from vectors
                    done, size = done + len(vectors), len(vectors)

    def embed_query(self, text: str) -> Vectors:
        self._limit.require_over()
        whole, short = text[:_QUERY_CHARACTERS], clip(text, PASSAGE_TOKENS)
        with httpx.Client(timeout=_QUERY_SECONDS) as client:
            try:
                vector: Vectors = self._request(client, [whole])[0]
            except _RefusedError:
                if short == whole:
                    raise
                vector = self._request(client, [short])[0]
        return vector

    def _second_opinion(self, client: httpx.Client, text: str, go_on: GoOn) -> Vectors | Refusal:
        """A text is to blame only if the server takes another, and then refuses this one again."""
        self._request_patiently(client, [_HARMLESS], go_on)
        try:
            vector: Vectors = self._request_patiently(client, [text], go_on)[0]
        except (_RefusedError, UnusableVectorsError) as error:
            return Refusal(str(error).rpartition("; ")[0])
        return vector

    def _request_patiently(self, client: httpx.Client, texts: Sequence[str], go_on: GoOn) -> Vectors:
        """It may answer for the first texts alone, since a batch can be larger than a whole minute's quota."""
        for attempt in range(1, _TRIES + 1):
            self._limit.wait(go_on)
            try:
                return self._request(client, texts, attempt)
            except RateLimitedError:
                if attempt > 1:
                    texts = _half(texts)
        raise self._limit.error()

    def _request(self, client: httpx.Client, texts: Sequence[str], attempt: int = 1) -> Vectors:
        # Some servers refuse an empty input.
        request = {"model": self.name, "input": [clean(text).strip() or "." for text in texts]}
        try:
            response = post(client, self._url, request, self._headers, _MAX_REPLY)
        except LimitError as error:
            raise self._fault(f"gave a reply that is {error}") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise self._fault(f"did not answer ({type(error).__name__})") from error
        if response.is_success:
            return self._vectors_in(response, len(texts))
        answered = f"answered {response.status} ({one_line(response.text[:10_000])[:200]})"
        if response.status == 429 or (response.status == 503 and response.retry_after):
            self._limit.note(answered, response.retry_after, attempt)
            raise self._limit.error()
        raise self._fault(answered, _RefusedError if response.status in _ABOUT_THE_TEXTS else EmbedderError)

    def _vectors_in(self, response: Reply, count: int) -> Vectors:
        try:
            rows = sorted(parse_json(response.text)["data"], key=lambda row: row.get("index", 0))
            vectors = [self._checked(row["embedding"]) for row in rows[:count]]
        except LimitError as error:
            raise self._fault(f"gave a reply that cannot be read ({error})") from error
        except VectorError as error:
            raise UnusableVectorsError(f"the endpoint's answer for {self.name} is refused: {error}") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._fault("did not answer in the OpenAI embeddings format") from error
        if len(rows) != count:
            kind = _RefusedError if len(rows) < count else EmbedderError
            raise self._fault(f"gave {len(rows)} vectors for {count} texts", kind)
        return unit(np.stack(vectors))

    def _checked(self, values: list[float]) -> Vectors:
        vector = checked_vector(values, self._width)
        self._width = vector.size
        return vector

    def _fault(self, what: str, kind: type[EmbedderError] = EmbedderError) -> EmbedderError:
        return kind(
            f"the embeddings endpoint {what}; check that `embedder_url` is running and serves the model {self.name}"
        )


def _half(texts: Sequence[str]) -> Sequence[str]:
    return texts[: (len(texts) + 1) // 2]
