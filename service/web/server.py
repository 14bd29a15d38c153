"""Listening: the socket, the link that signs in, and a clean stop."""

import errno
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType
from urllib.parse import quote

import uvicorn

from continuity.api.door_access import DoorAccess
from continuity.events.errors import ContinuityError
from continuity.web.access import find_token
from continuity.web.analysis_timer import analysis_timer
from continuity.web.app import build_app
from continuity.web.guards import Guards

_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# Longer than clients keep an idle connection, so that none is closed under a request that is on its way.
_KEEP_ALIVE_SECONDS = 75
_SECONDS_TO_FINISH = 10


class _Server(uvicorn.Server):
    """Tells open streams to end, which uvicorn would otherwise wait for."""

    def __init__(self, config: uvicorn.Config, stopping: threading.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._stopping.set()
        super().handle_exit(sig, frame)


def serve(access: DoorAccess, host: str, port: int, names: Sequence[str], announce: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is given the link that signs in, once connections are accepted."""
    token = find_token(access.home)
    stopping = threading.Event()
    shown_host = _EVERY_INTERFACE.get(host, host)
    config = uvicorn.Config(
        Guards(build_app(access, stopping), token, (shown_host, *names)),
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    # uvicorn raises the signal again once it has stopped. As an exception, it lets the store close and write its files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(host, port) as listener, suppress(KeyboardInterrupt), analysis_timer(access):
        address = f"[{shown_host}]" if ":" in shown_host else shown_host
        announce(f"http://{address}:{listener.getsockname()[1]}/#token={quote(token, safe='')}")
        _Server(config, stopping).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the TypeError is for a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise ContinuityError(f"port {port} is in use; give another with --port, or 0 for any free one") from None
        raise ContinuityError(f"cannot listen on {host} port {port} ({error}); check --host and --port") from None
    # Accepted sockets inherit this. Without it a response's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
