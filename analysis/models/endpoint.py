"""Posts JSON to a model's endpoint, and reads the reply within limits on its size and its time."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import httpx

from continuity.analysis.text.documents import LimitError, check_size


class Reply(NamedTuple):
    status: int
    text: str
    retry_after: str

    @property
    def is_success(self) -> bool:
        return httpx.codes.is_success(self.status)


def url_of(base_url: str, route: str) -> str:
    """The setting may end in the route already, and may have a query string, such as `?api-version=`."""
    path, mark, query = base_url.strip().partition("?")
    return path.rstrip("/").removesuffix(route) + route + mark + query


def post(client: httpx.Client, url: str, request: object, headers: Mapping[str, str], limit: int) -> Reply:
    """Raises what httpx does, or LimitError."""
    # httpx would unpack each piece of a compressed reply whole, however large it came out.
    with client.stream("POST", url, json=request, headers={**headers, "Accept-Encoding": "identity"}) as response:
        # The client's timeout is for each piece, so a trickle would never meet it.
        seconds = 2 * (client.timeout.read or 0)
        deadline, body = time.monotonic() + seconds, bytearray()
        # A server may compress all the same. These two swell a piece a thousandfold at the most.
        is_packed = response.headers.get("Content-Encoding") in ("gzip", "deflate")
        for piece in response.iter_bytes() if is_packed else response.iter_raw():
            body += piece
            check_size(len(body), limit)
            if time.monotonic() > deadline:
                raise LimitError(f"over the limit of {seconds:g} seconds")
    return Reply(response.status_code, body.decode("utf-8-sig", "replace"), response.headers.get("Retry-After", ""))
