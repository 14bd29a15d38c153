"""One durable turn: beside a bare insert and two peers, and in a very large log."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from uuid import uuid4

from agents import SQLiteSession, set_tracing_disabled
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from benchmarks.speed.stores import Stores
from benchmarks.speed.timing import ROUNDS, Row, compared, medians, timed
from continuity import Continuity

set_tracing_disabled(True)  # the SDK would send its traces to OpenAI

_TURNS = 1_000


class Conversation(Aggregate):
    @event("TurnSaid")
    def say(self, role: str, content: str) -> None:
        self.last = (role, content)


def against_peers(stores: Stores) -> Iterator[Row]:
    """SQLite syncs more slowly while its write-ahead log still grows, so a new store is timed apart."""
    texts = [turn["content"] for turn in stores.turns(_TURNS)]
    peers = {"bare synced insert": _bare, "eventsourcing": _eventsourcing, "Agents SDK SQLiteSession": _agents_sdk}
    rounds = []
    for _ in range(ROUNDS):
        with Continuity(stores.empty_folder()) as memory:
            writers = [
                _recording(memory, texts),
                *(make(stores.empty_folder() / "db", texts) for make in peers.values()),
            ]
            rounds.append([[timed(write) / _TURNS for write in writers] for _ in range(2)])
    for stage, times in zip(("the first", "the second"), zip(*rounds, strict=True), strict=True):
        ours, *theirs = map(median, zip(*times, strict=True))
        for name, seconds in zip(peers, theirs, strict=True):
            yield compared(f"`record_turn`, {stage} {_TURNS:,} of a store", ours, seconds, name)


def at_a_million(stores: Stores) -> Iterator[Row]:
    texts = [turn["content"] for turn in stores.turns(_TURNS)]
    with Continuity(stores.of_turns(stores.huge)) as huge, Continuity(stores.copy_of(stores.of_turns(_TURNS))) as small:
        times = medians(_recording(huge, texts), _recording(small, texts), each=_TURNS)
    yield compared(f"`record_turn` at {stores.huge:,} turns", *times, f"at {_TURNS:,}")


def _recording(memory: Continuity, texts: list[str]) -> Callable[[], None]:
    def record() -> None:
        session = str(uuid4())
        for text in texts:
            memory.record_turn(session, "user", text)

    return record


def _bare(path: Path, texts: list[str]) -> Callable[[], None]:
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE turns (text)")

    def insert() -> None:
        for text in texts:
            db.execute("INSERT INTO turns VALUES (?)", (text,))

    return insert


def _eventsourcing(path: Path, texts: list[str]) -> Callable[[], None]:
    application = Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)})

    def save() -> None:
        conversation = Conversation()
        for text in texts:
            conversation.say("user", text)
            application.save(conversation)

    return save


def _agents_sdk(path: Path, texts: list[str]) -> Callable[[], None]:
    session = SQLiteSession("benchmark", path)

    async def add() -> None:
        for text in texts:
            await session.add_items([{"role": "user", "content": text}])

    return lambda: asyncio.run(add())
