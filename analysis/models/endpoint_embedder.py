"""A model behind an OpenAI-compatible `/embeddings` endpoint, such as Ollama's."""

from collections.abc import Sequence

import httpx
import numpy as np

from continuity.analysis.models.embedder import EmbedderError, UnusableVectorsError
from continuity.analysis.models.endpoint import post
from continuity.analysis.models.vectors import VectorError, Vectors, checked_vector, unit
from continuity.analysis.text.cleaning import clean, one_line
from continuity.analysis.text.documents import LimitError, parse_json

_BATCH_TEXTS = 64
_BATCH_SECONDS = 120
_QUERY_SECONDS = 2
_MAX_REPLY = 64 << 20  # twice a full batch of the widest vectors


class EndpointEmbedder:
    def __init__(self, model: str, base_url: str, api_key: str | None = None) -> None:
        self.name = model
        self._url = base_url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._width: int | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        with httpx.Client(timeout=_BATCH_SECONDS) as client:
            starts = range(0, len(texts), _BATCH_TEXTS)
            return np.concatenate([self._request(client, texts[start : start + _BATCH_TEXTS]) for start in starts])

    def embed_query(self, text: str) -> Vectors:
        with httpx.Client(timeout=_QUERY_SECONDS) as client:
            vector: Vectors = self._request(client, [text])[0]
        return vector

    def _request(self, client: httpx.Client, texts: Sequence[str]) -> Vectors:
        # Some servers refuse an empty input.
        request = {"model": self.name, "input": [clean(text).strip() or "." for text in texts]}
        try:
            response = post(client, self._url, request, self._headers, _MAX_REPLY)
        except LimitError as error:
            raise self._fault(f"gave a reply that is {error}") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise self._fault(f"did not answer ({type(error).__name__})") from error
        if not response.is_success:
            raise self._fault(f"answered {response.status} ({one_line(response.text[:10_000])[:200]})")
        try:
            rows = sorted(parse_json(response.text)["data"], key=lambda row: row.get("index", 0))
            vectors = [self._checked(row["embedding"]) for row in rows[: len(texts)]]
        except LimitError as error:
            raise self._fault(f"gave a reply that cannot be read ({error})") from error
        except VectorError as error:
            raise UnusableVectorsError(f"the endpoint's answer for {self.name} is refused: {error}") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._fault("did not answer in the OpenAI embeddings format") from error
        if len(rows) != len(texts):
            raise self._fault(f"gave {len(rows)} vectors for {len(texts)} texts")
        return unit(np.stack(vectors))

    def _checked(self, values: list[float]) -> Vectors:
        vector = checked_vector(values, self._width)
        self._width = vector.size
        return vector

    def _fault(self, what: str) -> EmbedderError:
        return EmbedderError(
            f"the embeddings endpoint {what}; check that `embedder_url` is running and serves the model {self.name}"
        )
