"""What a request must pass before any route sees it, and the headers that every response carries."""

import re
from collections.abc import Iterable
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from continuity.web.faults import MAX_BODY_BYTES, TOO_LARGE, fault

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

# These are the same for every store. Any other path, known or not, needs the token.
_OPEN_PATH = re.compile(r"/|/health|/openapi\.json|/page/[\w.-]+")
_HOST = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_RESPONSE_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",  # a copy in the browser's cache would outlive an erasure
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guards:
    def __init__(self, app: ASGIApp, token: str, hosts: Iterable[str]) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {host_name(host) or host.lower() for host in (*LOOPBACK_NAMES, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        answer = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        host = headers.get("host", "").lower()
        # A foreign site can point its own name at this machine, but the browser then sends that name.
        if host_name(host) not in self._hosts:
            return fault(403, f"the Host {host!r:.80} is not this server's; `serve --allow-host` adds a name")
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return fault(403, "requests from another origin's pages are refused; call the API from a server")
        if not _OPEN_PATH.fullmatch(path) and not self._bears_token(headers):
            remedy = "send `Authorization: Bearer TOKEN`, with CONTINUITY_TOKEN or the file `token` in the home"
            return fault(401, f"the token is missing or wrong; {remedy}", {"WWW-Authenticate": "Bearer"})
        # A body that states no length is counted as it is read, by the application's own limit.
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return fault(413, TOO_LARGE)
        return None

    def _bears_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and compare_digest(token.strip().encode(), self._token)


def host_name(host: str) -> str | None:
    """The name in a Host header. Its port is no part of the check, so that a forwarded port works."""
    match = _HOST.fullmatch(host.lower())
    return match and (match["address"] or match["name"])
