"""One connection to the log's server, which is made again when lost and whose faults are told in plain words."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import psycopg

from continuity.events.backends.postgres_pooling import shares_its_session
from continuity.events.backends.postgres_url import PostgresUrl
from continuity.events.errors import StoreError

Result = TypeVar("Result")

SCHEMA = "continuity"
# How long a server that was there a moment ago is given to come back. One that was not gets a single try.
RESTART_SECONDS = 10.0
_PAUSE_SECONDS = 0.1

# The URL may override any of these.
_DEFAULTS = {
    "application_name": "continuity",
    "connect_timeout": "2",  # the least that libpq takes; a hook must not wait for a server that is away
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}

_SESSION = f"""
    SET search_path = {SCHEMA};
    -- Every query walks one index. Left to choose, the planner reads `bodies` from its start for each page of events.
    SET enable_mergejoin = off; SET enable_hashjoin = off; SET enable_bitmapscan = off; SET enable_seqscan = off;
    SET jit = off;
    SET lock_timeout = '120s';
    -- These free the locks of a machine that fell asleep, or off the network, while it held them.
    SET idle_in_transaction_session_timeout = '60s';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"""

_REMEDIES = {
    "25006": "point log_url at the primary server",
    "3F000": f"grant the role USAGE and CREATE on the schema {SCHEMA}",
    "42501": "grant the role its rights, as docs/sharing.md shows",
    "53100": "free some disk space on the server and try again",
    "55P03": "another writer holds it; try again",
}


class ConnectionLostError(StoreError):
    """The connection broke, and with it went any transaction that had not committed."""


class PostgresConnection:
    def __init__(self, url: PostgresUrl, *, check_pooling: bool = True) -> None:
        self.url = url
        self._check_pooling = check_pooling
        self.lock = threading.RLock()  # held by whoever is using the connection
        self._connection: psycopg.Connection[Any] | None = None

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """The rows of the first statement. There may be several statements if there are no values."""
        try:
            cursor = self._open().execute(sql, values or None)
            return cursor.fetchall() if cursor.rownumber is not None else []
        except (psycopg.Error, UnicodeError) as error:
            raise self._explain(error) from None

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._open().cursor().executemany(sql, rows)
        except (psycopg.Error, UnicodeError) as error:
            raise self._explain(error) from None

    def roll_back(self) -> None:
        try:
            if self._connection:
                self._connection.rollback()
        except psycopg.Error:
            self.close()

    def reconnecting(self, attempt: Callable[[], Result], tries: int = 3) -> Result:
        """Call something that is safe to repeat, and again on a new connection if this one breaks under it."""
        for _ in range(tries - 1):
            try:
                return attempt()
            except ConnectionLostError:
                self.await_server()
        return attempt()

    def await_server(self) -> None:
        deadline = time.monotonic() + RESTART_SECONDS
        while True:
            try:
                with self.lock:
                    self._open()
                return
            except StoreError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _open(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            try:
                self._connection = self._connect()
                # This comes first, or the settings would stay behind in a session that other programs use.
                if self._check_pooling and shares_its_session(self._connection, self._connect):
                    self.close()
                    raise StoreError(
                        f"the log at {self.url.place} is behind a pooler in transaction or statement mode, which loses "
                        "a session's locks and settings; point log_url at the server, or at a pool in session mode"
                    )
                self._connection.execute(_SESSION)
            except (psycopg.Error, UnicodeError) as error:
                self.close()
                raise StoreError(
                    f"cannot connect to the log at {self.url.place} ({self._cause(error)}); "
                    "check log_url, and that the server is running"
                ) from None
        return self._connection

    def _connect(self) -> psycopg.Connection[Any]:
        parameters: dict[str, Any] = _DEFAULTS | self.url.parameters | {"client_encoding": "UTF8"}
        return psycopg.connect(autocommit=True, **parameters)

    def _explain(self, error: Exception) -> StoreError:
        if self._connection is None or self._connection.closed:
            self.close()
            return ConnectionLostError(f"lost the connection to the log at {self.url.place}; try again")
        remedy = _REMEDIES.get(getattr(error, "sqlstate", None) or "", "run `continuity doctor`")
        return StoreError(f"cannot use the log at {self.url.place} ({self._cause(error)}); {remedy}")

    def _cause(self, error: Exception) -> str:
        # The lines after the first may quote a row, and what libpq puts before the cause repeats the address.
        first_line = self.url.without_password(str(error)).partition("\n")[0]
        return first_line.rpartition("failed: ")[2].removeprefix("FATAL:").strip()
