"""An owner's part of the log as a log of its own, with its own positions, ids, heads and hash chain.

This is the whole boundary. Commands, projectors and queries run on it unchanged, and cannot name what is outside it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from continuity.commands.owners.index import START, OwnerIndex
from continuity.commands.owners.translation import Counterparts, outward
from continuity.commands.state import HEADS_VERSION
from continuity.commands.writer import Batch, Outcome, Writer
from continuity.events.backends.sqlite_file import DamagedFileError
from continuity.events.envelope import Body, Envelope, Record, payload_of
from continuity.events.errors import StoreError
from continuity.events.log import Log, Result, Selection, Tip
from continuity.events.migrations import Step
from continuity.events.owners import Owner

_PAGE = 1_000


class OwnerLog(Log):
    """Envelopes and heads are read from the index, and bodies from the whole log, where all writes go."""

    def __init__(
        self, whole: Log, writer: Writer, owner: Owner, folder: Path, on_commit: Callable[[Sequence[Outcome]], None]
    ) -> None:
        self._whole = whole
        self._writer = writer
        self._owner = owner
        self._on_commit = on_commit
        self._index = OwnerIndex(folder / "index.db", owner)
        self._batch: Batch | None = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._writer.batch() as batch:
            self._follow()
            self._batch = batch
            try:
                yield
            finally:
                self._batch = None
        with suppress(StoreError):  # the write is durable, and the next read follows it or says why it cannot
            self._follow()
        self._on_commit([Outcome(envelope, envelope.family, False) for envelope, _ in batch.records])

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        return self._whole.retrying(attempt)

    def analysis_lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        return self._whole.analysis_lock(wait=wait)

    @property
    def salt(self) -> str:
        return self._meta("salt")

    def tip(self) -> Tip:
        self._follow()
        return super().tip()

    def read(self, selection: Selection, limit: int, *, newest_first: bool = False) -> list[Record]:
        self._follow()
        where, values = selection.where()
        rows = self._query(
            f"""SELECT origin, {", ".join(Envelope._fields)} FROM events WHERE {where}
                ORDER BY position {"DESC" if newest_first else "ASC"} LIMIT ?""",
            [*values, limit],
        )
        bodies = {each.position: body for each, body in self._whole.records_at([origin for origin, *_ in rows])}
        return [Record(Envelope._make(envelope), bodies[origin]) for origin, *envelope in rows]

    def heads_version(self) -> int:
        return HEADS_VERSION  # the index starts anew under another

    def append(self, records: Sequence[Record], heads: Mapping[str, str]) -> None:
        """The index folds the heads by itself, once the events are committed."""
        assert self._batch
        new: dict[str, str] = {}
        there = Counterparts(
            lambda event: new.get(event) or self._value("SELECT origin_id FROM events WHERE id = ?", event),
            lambda position: self._origin(position) or 0,
        )
        for envelope, body in records:
            clashes = self._batch.state.other_width(payload_of(envelope)) is not None
            stored = outward(self._owner, envelope, there, own_model=clashes)
            new[envelope.id] = self._batch.append_record(Record(stored, body)).id

    def replace_bodies(self, bodies: Mapping[int, Body | None]) -> None:
        self._whole.replace_bodies({self._origin(position): body for position, body in bodies.items()})

    def replace_heads(self, heads: Mapping[str, str], version: int) -> None:
        self._index.empty()
        self._follow()

    def can_adopt_salt(self) -> bool:
        return False

    def purge(self) -> bool:
        return self._whole.purge()

    def close(self) -> None:
        """Let go of the index, which the next use opens again."""
        self._index.close()

    def _follow(self) -> None:
        """Bring the index up to the end of the whole log."""
        tip = self._whole.tip()
        try:
            self._follow_to(tip)
        except DamagedFileError:  # the index has been thrown away, if it was the index
            self._follow_to(tip)

    def _follow_to(self, tip: Tip) -> None:
        while (followed := self._index.followed()) != tip:
            if followed != START and self._whole.hash_at(followed.position) != followed.hash:
                self._index.empty()  # it is another log's, as when a backup was put back
                continue
            if followed.position > tip.position:
                return
            mine = Selection(
                project_prefix=self._owner.prefix, erasures=True, after=followed.position, through=tip.position
            )
            page = [record.envelope for record in self._whole.read(mine, _PAGE)]
            self._index.take_in(page, followed, Tip(page[-1].position, page[-1].hash) if len(page) == _PAGE else tip)

    def _origin(self, position: int) -> Any:
        return self._value("SELECT origin FROM events WHERE position = ?", position)

    def _value(self, sql: str, value: object) -> Any:
        rows = self._query(sql, (value,))
        return rows[0][0] if rows else None

    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._index.transaction("DEFERRED") as db:
            return db.execute(sql, values).fetchall()

    def _meta(self, key: str) -> str:
        """An export carries its log's salt, so an owner's must not give away the store's."""
        of_whole = self._whole.salt if key == "salt" else self._whole.id
        return sha256(f"{of_whole}{self._owner.prefix}".encode()).hexdigest()[:24]

    def _change(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        raise self._unfit("changes only through the whole log")

    def _apply(self, steps: dict[int, Step]) -> None:
        raise self._unfit("is migrated with the whole log")

    def _unfit(self, problem: str) -> StoreError:
        return StoreError(f"an owner's part of the log {problem}")
