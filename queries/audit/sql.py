"""Answers a person's SQL from a copy, in memory, of the columns that it reads.

The query never runs on the store. So it cannot change it, see past its scope or keep it locked, however it is written.
"""

import math
import re
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

from pydantic import PlainSerializer

from continuity.events.errors import ContinuityError
from continuity.events.log import Log
from continuity.events.types import Model
from continuity.queries.audit.sql_views import VIEWS
from continuity.queries.scope import Scope

MAX_SECONDS = 30
MAX_ROWS = 1_000_000
MAX_RESULT_BYTES = 512 << 20
MAX_VALUE_BYTES = 64 << 20

_STEPS = 100_000  # of SQLite's machine, between two looks at whether to stop
_JSON_TABLES = ("json_each", "json_tree")
_NATIVE_CODE = ("load_extension", "fts3_tokenizer")
_ONLY_SELECT = "only a SELECT that reads the views is allowed"

Value = str | int | float | bytes | None


def _in_json(value: Value) -> str | int | float | dict[str, str] | None:
    """JSON has no blob and no infinity. No other value is an object, so neither can be mistaken for text."""
    if isinstance(value, bytes):
        return {"blob": value.hex()}
    if isinstance(value, float) and math.isinf(value):
        return {"real": "Infinity" if value > 0 else "-Infinity"}
    return value


class SqlResult(Model):
    columns: list[str]
    rows: list[list[Annotated[Value, PlainSerializer(_in_json, when_used="json")]]]


class SqlQuery:
    """Making one checks the query and copies what it reads from the scope. `run` needs the store no more."""

    def __init__(self, scope: Scope, log: Log, text: str) -> None:
        from sqlite_utils import Database

        self._text = text
        self._read: set[tuple[str, str]] = set()  # views and their columns
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._db = Database(self._connection, execute_plugins=False)  # a plugin may add functions that open files
        try:
            for name, view in VIEWS.items():
                self._db.create_table(name, view.columns)
            self._check()
            self._copy(scope, log)
        except BaseException:
            self._connection.close()
            raise

    def run(self) -> SqlResult:
        """SQLite works in another thread, so that this one is free to notice Ctrl-C and the time limit."""
        from concurrent.futures import ThreadPoolExecutor

        with closing(self._connection), self._guarded(), ThreadPoolExecutor(1) as thread:
            self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            stop = threading.Event()
            self._connection.set_progress_handler(stop.is_set, _STEPS)  # an interrupt may come before the statement
            thread.submit(int).result()  # Ctrl-C while it starts would leave the thread unjoined
            try:
                return thread.submit(self._fetch).result(MAX_SECONDS)
            except TimeoutError:
                raise ContinuityError(
                    f"the query was stopped after {MAX_SECONDS} seconds; check its joins and its recursion"
                ) from None
            finally:
                stop.set()
                self._connection.interrupt()

    def _check(self) -> None:
        """Compile the query without running it, which also tells what it reads."""
        if not self._text.replace(";", "").strip():
            raise self._mistake("the query is empty")
        for table in _JSON_TABLES:  # its first use declares a table, which the guard would refuse
            self._db.execute(f"SELECT * FROM {table}('[]')")
        with self._guarded():
            self._db.execute(f"EXPLAIN {self._text}").close()
        # SQLite does not report the columns that such a join compares.
        if re.search("using|natural", self._text, re.IGNORECASE):
            self._read.update((name, column) for name in self._views_named() for column in VIEWS[name].columns)

    def _copy(self, scope: Scope, log: Log) -> None:
        with self._db.atomic():
            for name in {name for name, _ in self._read}:
                view = VIEWS[name]
                columns = [each for each in view.columns if (name, each) in self._read] or ["mark"]
                insert = f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
                self._connection.executemany(insert, view.rows(scope, log, columns))

    def _fetch(self) -> SqlResult:
        cursor = self._db.execute(self._text)
        if cursor.description is None:
            raise self._mistake(_ONLY_SELECT)
        rows, size = [], 0
        for row in cursor:
            rows.append(list(row))
            size += sum(map(sys.getsizeof, row))
            if len(rows) > MAX_ROWS or size > MAX_RESULT_BYTES:
                limit = f"{MAX_ROWS:,} rows" if len(rows) > MAX_ROWS else f"{MAX_RESULT_BYTES >> 20} MB"
                raise ContinuityError(f"the result is over the limit of {limit}; narrow it with WHERE or LIMIT")
        return SqlResult.model_construct(columns=[name for name, *_ in cursor.description], rows=rows)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Allow reading alone, and turn SQLite's faults into one line."""
        refused = False

        def authorize(action: int, table: str | None, name: str | None, *context: str | None) -> int:
            nonlocal refused
            if self._allows(action, (table or "").lower(), name or ""):
                return sqlite3.SQLITE_OK
            refused = True
            return sqlite3.SQLITE_DENY

        self._connection.set_authorizer(authorize)
        try:
            yield
        except sqlite3.Error as error:
            raise self._mistake(_ONLY_SELECT if refused else str(error)) from None
        except MemoryError:
            raise ContinuityError("the query ran out of memory; narrow it with WHERE or LIMIT") from None
        finally:
            self._connection.set_authorizer(None)

    def _allows(self, action: int, table: str, name: str) -> bool:
        """`name` is that of a column or a function. Counting a table's rows reads a column with no name."""
        if action == sqlite3.SQLITE_READ and table in VIEWS:
            self._read.add((table, name))
            return not name or name in VIEWS[table].columns
        if action == sqlite3.SQLITE_READ:
            is_counted_cte = not name and not table.startswith("sqlite_")
            return table in _JSON_TABLES or is_counted_cte
        if action == sqlite3.SQLITE_FUNCTION:
            return name not in _NATIVE_CODE
        return action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)

    def _views_named(self) -> list[str]:
        return [name for name in VIEWS if name in self._text.lower()]

    def _mistake(self, cause: str) -> ContinuityError:
        hints = [f"the views are {', '.join(VIEWS)}"]
        if cause.startswith("no such column"):
            hints += [f"{name} has {', '.join(VIEWS[name].columns)}" for name in self._views_named()]
        return ContinuityError("; ".join([f"sql: {' '.join(cause.split()).rstrip('.'):.200}", *hints]))
