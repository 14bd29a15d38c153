"""The log on a PostgreSQL server, shared by several machines."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from continuity.events.backends.postgres_connection import SCHEMA, ConnectionLostError, PostgresConnection
from continuity.events.backends.postgres_url import PostgresUrl
from continuity.events.envelope import Envelope, Record, random_key
from continuity.events.errors import StoreError
from continuity.events.log import Log, Result
from continuity.events.migrations import Step, latest_format

# Advisory locks belong to one database, as a log does. The first number spells "cont".
_WRITE_LOCK = "1668247156, 1"
_ANALYSIS_LOCK = "1668247156, 2"

# The lock is freed only once its holder's commit is visible, so positions become visible in order. At this
# isolation level each later statement sees that commit, whatever the server's default level is.
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"

_TABLES = """
    CREATE TABLE meta (key text PRIMARY KEY, value text NOT NULL);
    CREATE TABLE events (
        position bigint PRIMARY KEY, id text COLLATE "C" NOT NULL UNIQUE, type text COLLATE "C" NOT NULL,
        version integer NOT NULL, project text, family text, segment text, session text,
        occurred_at bigint NOT NULL, recorded_at bigint NOT NULL,
        source_key text NOT NULL, facts text NOT NULL, body_digest text, hash text NOT NULL);
    CREATE TABLE bodies (position bigint PRIMARY KEY, salt bytea NOT NULL, content text NOT NULL, vectors bytea);
    -- The planner's statistics would keep sample values, out of an erasure's reach.
    ALTER TABLE bodies ALTER salt SET STATISTICS 0, ALTER content SET STATISTICS 0, ALTER vectors SET STATISTICS 0;
    -- A key can be longer than a B-tree's entry.
    CREATE TABLE heads (key text NOT NULL, state text NOT NULL, EXCLUDE USING hash (key WITH =));

    CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN RAISE EXCEPTION 'the log is append-only'; END $$;
    CREATE TRIGGER events_are_never_changed BEFORE UPDATE OR DELETE OR TRUNCATE ON events
        EXECUTE FUNCTION refuse_change();
    CREATE FUNCTION refuse_gap() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
        BEGIN
            IF NEW.position != 1 + coalesce((SELECT max(position) FROM events), 0) THEN
                RAISE EXCEPTION 'the log is append-only';
            END IF;
            RETURN NEW;
        END $$;
    CREATE TRIGGER events_are_appended_in_order BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION refuse_gap()"""


class PostgresLog(Log):
    _FORMAT = "SELECT value FROM meta WHERE key = 'format'"
    _PUT_HEAD = """WITH new (key, state) AS (VALUES (?, ?)),
        updated AS (UPDATE heads SET state = new.state FROM new WHERE heads.key = new.key RETURNING 1)
        INSERT INTO heads SELECT * FROM new WHERE NOT EXISTS (SELECT FROM updated)"""

    def __init__(self, url: str) -> None:
        self._server = PostgresConnection(PostgresUrl(url))
        self._in_transaction = False
        self._last_appended: Envelope | None = None
        try:
            if not self._exists():
                self._create()
            self._migrate()
        except StoreError:
            self.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._server.lock:
            self._last_appended = None
            try:
                self._query(_BEGIN)
                self._in_transaction = True
                yield
                self._commit()
            except BaseException:
                self._server.roll_back()
                raise
            finally:
                self._in_transaction = False

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        return self._server.reconnecting(attempt)

    @contextmanager
    def analysis_lock(self, *, wait: bool) -> Iterator[bool]:
        # The lock lives and dies with a connection of its own, so that other threads go on writing meanwhile.
        with closing(PostgresConnection(self._server.url, check_pooling=False)) as holder:
            if wait:
                holder.query(f"SET lock_timeout = 0; SELECT pg_advisory_lock({_ANALYSIS_LOCK})")
            yield wait or holder.query(f"SELECT pg_try_advisory_lock({_ANALYSIS_LOCK})")[0][0]

    def append(self, records: Sequence[Record], heads: Mapping[str, str]) -> None:
        super().append(records, heads)
        if records:
            self._last_appended = records[-1].envelope

    def purge(self) -> bool:
        """Erased rows can no longer be read. What the server's disk may keep of them is its operator's to clear."""
        return True

    def close(self) -> None:
        with self._server.lock:
            self._server.close()

    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        sql = sql.replace("?", "%s")
        with self._server.lock:
            if self._in_transaction:
                return self._server.query(sql, values)
            return self._server.reconnecting(lambda: self._server.query(sql, values))

    def _change(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            self._server.change(sql.replace("?", "%s"), rows)

    def _apply(self, steps: dict[int, Step]) -> None:
        for step in steps.values():
            self._server.query(step.postgres)
        self._put_meta("format", max(steps))

    def _commit(self) -> None:
        try:
            self._server.query("COMMIT")
        except ConnectionLostError:
            if not (self._last_appended and self._was_committed(self._last_appended)):
                raise

    def _was_committed(self, envelope: Envelope) -> bool:
        """Ask a new connection what became of a commit whose answer was lost."""

        def stored() -> list[Any]:
            self._server.query(f"{_BEGIN}; COMMIT")  # the old transaction holds this lock until it is settled
            return self._server.query("SELECT hash FROM events WHERE position = %s", (envelope.position,))

        try:
            self._server.await_server()
            return self._server.reconnecting(stored) == [(envelope.hash,)]
        except StoreError:
            raise self._unfit(
                "went away during a commit, which may have been stored; "
                "when it is back, send the same again with the same turn_id, and it will not be doubled"
            ) from None

    def _exists(self) -> bool:
        return bool(self._query("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'meta'", (SCHEMA,)))

    def _create(self) -> None:
        [(encoding,)] = self._query("SHOW server_encoding")
        if encoding != "UTF8":
            raise self._unfit(f"is in a {encoding} database; make one with `createdb -E UTF8 -T template0`")
        with self.transaction():
            if self._exists():  # another process was quicker
                return
            # IF NOT EXISTS would ask for the right to create schemas even where an administrator has made this one.
            if not self._query("SELECT 1 FROM pg_namespace WHERE nspname = ?", (SCHEMA,)):
                self._query(f"CREATE SCHEMA {SCHEMA}")
            self._query(_TABLES)
            rows = {"id": random_key(), "salt": random_key(), "format": str(latest_format())}
            self._change("INSERT INTO meta VALUES (?, ?)", rows.items())

    def _unfit(self, problem: str) -> StoreError:
        return StoreError(f"the log at {self._server.url.place} {problem}")
