"""Tells whether a pooler shares a connection's server session with other clients."""

import selectors
from collections.abc import Callable
from typing import Any

import psycopg

_BACKEND = b"SELECT pg_backend_pid()"
_LOOKS = 6  # on a busy pool, the session may come back by chance
_ANSWER_SECONDS = 0.5


def shares_its_session(connection: psycopg.Connection[Any], connect: Callable[[], psycopg.Connection[Any]]) -> bool:
    """No pooler tells its mode. In transaction mode our session moves, or a second client is handed it."""
    ours = _backend_of(connection)
    if ours == connection.info.backend_pid:  # a pooler makes up the id that it announces
        return False
    # A pooler hands out either the session that was freed last, or each in turn.
    if any(_backend_of(connection) != ours for _ in range(_LOOKS)):
        return True
    return _backend_of_another_client(connect) == ours or _backend_of(connection) != ours


def _backend_of(connection: psycopg.Connection[Any]) -> int:
    [(backend,)] = connection.execute(_BACKEND, prepare=False)
    return int(backend)


def _backend_of_another_client(connect: Callable[[], psycopg.Connection[Any]]) -> int | None:
    """None where the pool is full, in which case a pooler in session mode refuses the client or leaves it waiting."""
    try:
        client = connect()
    except psycopg.OperationalError:
        return None
    other = client.pgconn
    try:
        other.send_query(_BACKEND)
        with selectors.DefaultSelector() as selector:
            selector.register(other.socket, selectors.EVENT_READ)
            while other.is_busy():
                if not selector.select(_ANSWER_SECONDS):
                    return None
                other.consume_input()
        result = other.get_result()
        return int(result.get_value(0, 0) or 0) if result and result.ntuples else None
    except psycopg.OperationalError:
        return None
    finally:
        client.close()
