"""The log's contract, in the SQL that every back end speaks. A back end adds connections and transactions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from continuity.events.envelope import GENESIS, Body, Envelope, Record
from continuity.events.errors import StoreError
from continuity.events.migrations import Step, latest_format, steps_after
from continuity.events.types import ContentErased

Result = TypeVar("Result")

_ENVELOPE = ", ".join(Envelope._fields)
_WIDTH = len(Envelope._fields)
_RECORDS = f"SELECT {_ENVELOPE}, salt, content, vectors FROM events LEFT JOIN bodies USING (position)"
_LISTED = 1_000  # values in one statement
_INSERT_EVENT = f"INSERT INTO events ({_ENVELOPE}) VALUES ({', '.join('?' * _WIDTH)})"
_INSERT_BODY = "INSERT INTO bodies (position, salt, content, vectors) VALUES (?, ?, ?, ?)"


class Tip(NamedTuple):
    position: int
    hash: str


@dataclass(frozen=True)
class Selection:
    """Which events to look at. None leaves a column unrestricted; bounds on time are inclusive."""

    types: Collection[str] | None = None
    projects: Collection[str] | None = None
    families: Collection[str] | None = None
    segment: str | None = None
    session: str | None = None
    since: int | None = None
    until: int | None = None
    after: int | None = None
    through: int | None = None
    positions: Collection[int] | None = None
    sessions: Collection[str] | None = None
    project_prefix: str | None = None
    erasures: bool = False  # they belong to no project or session, and with this they pass the filters on those

    def where(self) -> tuple[str, list[object]]:
        clauses, values = ["TRUE"], list[object]()
        or_erasure = f" OR type = '{ContentErased.type}'" * self.erasures
        for column, allowed, otherwise in (
            ("type", self.types, ""),
            ("position", self.positions, ""),
            ("session", self.sessions, ""),
            ("project", self.projects, or_erasure),
            ("family", self.families, or_erasure),
        ):
            if allowed is not None:
                clauses.append(f"({column} IN ({', '.join('?' * len(allowed)) or 'NULL'}){otherwise})")
                values += allowed
        for clause, value in (
            (f"(substr(project, 1, {len(self.project_prefix or '')}) = ?{or_erasure})", self.project_prefix),
            (f"(segment = ?{or_erasure})", self.segment),
            (f"(session = ?{or_erasure})", self.session),
            ("occurred_at >= ?", self.since),
            ("occurred_at <= ?", self.until),
            ("position > ?", self.after),
            ("position <= ?", self.through),
        ):
            if value is not None:
                clauses.append(clause)
                values.append(value)
        return " AND ".join(clauses), values


class Log(ABC):
    _PUT_HEAD = "INSERT INTO heads (key, state) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET state = excluded.state"
    _FORMAT: str  # the query for the format of the tables
    _settled_salt: str | None = None
    unsaved_head: Callable[[str], str | None] | None = None  # stands in for rows that could not be brought up to date

    @abstractmethod
    def transaction(self) -> AbstractContextManager[object]:
        """Shut out all other writers, and on leaving return only once the commit is synced."""

    @abstractmethod
    def purge(self) -> bool:
        """Drop what the storage still holds of erased bodies. False if a reader keeps that from finishing."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]: ...

    @abstractmethod
    def _change(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def _apply(self, steps: dict[int, Step]) -> None:
        """Inside a transaction, run the steps and note the format that the last leads to."""

    @abstractmethod
    def _unfit(self, problem: str) -> StoreError:
        """The error that says so of this log."""

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        """Call what runs one transaction, and again if the back end dropped that through no fault of its own."""
        return attempt()

    def analysis_lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Keep the other machines of a shared log from analysing. Yields False if one of them is at it."""
        return nullcontext(True)

    @cached_property
    def id(self) -> str:
        return self._meta("id")

    @property
    def salt(self) -> str:
        """For the digests that must outlive a body, so that erased text is recognised when it comes again."""
        if self._settled_salt is None and self.tip().position:  # until then, a copy may bring another
            self._settled_salt = self._meta("salt")
        return self._settled_salt or self._meta("salt")

    def tip(self) -> Tip:
        rows = self._query("SELECT position, hash FROM events ORDER BY position DESC LIMIT 1")
        return Tip(*rows[0]) if rows else Tip(0, GENESIS)

    def find(self, event_id: str) -> Envelope | None:
        rows = self._query(f"SELECT {_ENVELOPE} FROM events WHERE id = ?", (event_id,))
        return Envelope(*rows[0]) if rows else None

    def at(self, position: int) -> Record | None:
        records = self.read(Selection(after=position - 1, through=position), 1)
        return records[0] if records else None

    def read(self, selection: Selection, limit: int, *, newest_first: bool = False) -> list[Record]:
        where, values = selection.where()
        order = "DESC" if newest_first else "ASC"
        rows = self._query(f"{_RECORDS} WHERE {where} ORDER BY position {order} LIMIT ?", [*values, limit])
        envelope, body = Envelope._make, Body._make
        return [Record(envelope(row[:_WIDTH]), None if row[_WIDTH] is None else body(row[_WIDTH:])) for row in rows]

    def hash_at(self, position: int) -> str | None:
        rows = self._query("SELECT hash FROM events WHERE position = ?", (position,))
        return rows[0][0] if rows else None

    def records_at(self, positions: Sequence[int]) -> Iterator[Record]:
        for start in range(0, len(positions), _LISTED):
            yield from self.read(Selection(positions=positions[start : start + _LISTED]), _LISTED)

    def scan(self, selection: Selection, page: int = 1000) -> Iterator[Record]:
        """Every selected record in order, a page in memory at a time."""
        while records := self.read(selection, page):
            yield from records
            selection = replace(selection, after=records[-1].envelope.position)

    def count_by_type(self, selection: Selection) -> dict[str, int]:
        where, values = selection.where()
        return dict(self._query(f"SELECT type, count(*) FROM events WHERE {where} GROUP BY type ORDER BY type", values))

    def heads_version(self) -> int:
        """Every write asks this, so it also refuses a log that a newer release has migrated since it was opened."""
        [(found, version)] = self._query(
            f"SELECT ({self._FORMAT}), (SELECT value FROM meta WHERE key = 'heads_version')"
        )
        self._refuse_newer(int(found))
        return int(version or 1) if str(version or 1).isdecimal() else 0

    def head(self, key: str) -> str | None:
        return (self.unsaved_head or self.stored_head)(key)

    def stored_head(self, key: str) -> str | None:
        rows = self._query("SELECT state FROM heads WHERE key = ?", (key,))
        return rows[0][0] if rows else None

    # The rest is for use inside a transaction.

    def append(self, records: Sequence[Record], heads: Mapping[str, str]) -> None:
        self._change(_INSERT_EVENT, [record.envelope for record in records])
        self._change(_INSERT_BODY, [(envelope.position, *body) for envelope, body in records if body])
        self._change(self._PUT_HEAD, heads.items())

    def replace_heads(self, heads: Mapping[str, str], version: int) -> None:
        """It touches only what differs, so that a role which may not delete can still put back missing rows."""
        stored = dict(self._query("SELECT key, state FROM heads"))
        self._change("DELETE FROM heads WHERE key = ?", [(key,) for key in stored.keys() - heads.keys()])
        self._change(self._PUT_HEAD, [(key, state) for key, state in heads.items() if stored.get(key) != state])
        if version != self.heads_version():
            self._put_meta("heads_version", version)

    def replace_bodies(self, bodies: Mapping[int, Body | None]) -> None:
        self._change("DELETE FROM bodies WHERE position = ?", [(position,) for position in bodies])
        self._change(_INSERT_BODY, [(position, *body) for position, body in bodies.items() if body])

    def can_adopt_salt(self) -> bool:
        return not self.tip().position

    def adopt_salt(self, salt: str) -> None:
        """For an empty log that is about to become a copy of another."""
        self._change("UPDATE meta SET value = ? WHERE key = 'salt'", [(salt,)])

    def _migrate(self) -> None:
        """Bring an older format up to date in one transaction, and refuse a newer one."""
        if (found := self._format()) < latest_format():
            try:
                with self.transaction():
                    if steps := steps_after(self._format()):  # else another process was quicker
                        self._apply(steps)
            except StoreError as error:
                raise self._unfit(
                    f"has format {found} and could not be brought to {latest_format()}: {error}"
                ) from None
            found = self._format()
        self._refuse_newer(found)

    def _format(self) -> int:
        return int(self._query(self._FORMAT)[0][0])

    def _refuse_newer(self, found: int) -> None:
        if found > latest_format():
            raise self._unfit(
                f"has format {found} and this Continuity knows {latest_format()}; upgrade agent-continuity"
            )

    def _put_meta(self, key: str, value: int) -> None:
        sql = "INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        self._change(sql, [(key, str(value))])

    def _meta(self, key: str) -> str:
        return str(self._query("SELECT value FROM meta WHERE key = ?", (key,))[0][0])
