"""Replay, import and analysis, and how they grow."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.stores import Stores
from benchmarks.speed.timing import COMMAND, ROUNDS, Row, compared, medians, peak_memory, run, size_of, spelt, timed
from continuity import Continuity
from continuity.analysis.models.embedding import choose_embedder

_GIGABYTE = 10**9
_ANALYSED = 1_000


def replay(stores: Stores) -> Iterator[Row]:
    texts = [(turn["content"],) for turn in stores.turns(stores.large)]

    def plain_insert() -> None:
        db = sqlite3.connect(stores.empty_folder() / "plain.db")
        with db:
            db.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = porter)")
            db.executemany("INSERT INTO texts VALUES (?)", texts)
        db.close()

    home = stores.of_turns(stores.large)
    with Continuity(home) as memory:
        times = medians(partial(_replay_tables, memory), plain_insert)
    yield compared(f"Replay of the SQL projections, {stores.large:,} turns", *times, "plain FTS5 insert")
    yield _bytes_per_turn("words only", home, stores.large)

    with Continuity(stores.with_vectors()) as memory:
        files = list(memory._store.files.projectors)
        [seconds] = medians(lambda: [memory.replay(name) for name in files])
    yield Row("Replay of the files, with vectors", f"{stores.large / seconds:,.0f} turns a second")
    yield _bytes_per_turn("with vectors", stores.with_vectors(), stores.large)


def replay_at_a_million(stores: Stores) -> Iterator[Row]:
    homes = [stores.of_turns(size) for size in (stores.huge, stores.large)]
    with Continuity(homes[0]) as huge, Continuity(homes[1]) as large:
        times = medians(huge.replay, large.replay, rounds=1)
    yield compared(f"Whole replay of {stores.huge:,} turns", *times, f"{stores.large:,}")
    yield _disk(f"Disk at {stores.huge:,} turns", *map(size_of, homes))


def importing(stores: Stores) -> Iterator[Row]:
    whole, tenth = (stores.transcripts(size // stores.shrink) for size in (_GIGABYTE, _GIGABYTE // 10))
    homes = {folder: stores.empty_folder() for folder in (whole, tenth)}
    peaks = []

    def command(folder: Path) -> tuple[object, ...]:
        return COMMAND, "--home", homes[folder], "import", "--no-analyze", folder

    def import_afresh(folder: Path) -> None:
        shutil.rmtree(homes[folder])
        peaks.append(peak_memory(*command(folder)))

    def parse() -> None:
        for path in whole.rglob("*.jsonl"):
            with path.open(encoding="utf-8") as file:
                for line in file:
                    json.loads(line)

    ours, smaller, bare = medians(partial(import_afresh, whole), partial(import_afresh, tenth), parse)
    name = f"`continuity import` of {size_of(whole) / 1e6:,.0f} MB"
    yield compared(f"{name}, projections and files included", ours, bare, "`json.loads`")
    yield Row("Its peak memory", f"{max(peaks) / 1e6:.0f} MB")
    yield Row("The same again", spelt(medians(partial(run, *command(whole)))[0]))
    yield compared(name, ours, smaller, f"{size_of(tenth) / 1e6:,.0f} MB")
    yield _disk("Its disk", *map(size_of, homes.values()))


def analysis(stores: Stores) -> Iterator[Row]:
    turns = list(stores.turns(_ANALYSED))
    texts = [turn["content"] for turn in turns]
    model = choose_embedder()
    model.embed(texts[:1])
    rounds = []
    for _ in range(ROUNDS):
        with Continuity(stores.empty_folder()) as memory:
            memory.record_turn("warm", "user", "This loads the model.")
            memory.analyze()
            memory.record_turns(turns)
            rounds.append((timed(memory.analyze), timed(partial(model.embed, texts))))
    ours, bare = (len(turns) / median(column) for column in zip(*rounds, strict=True))
    yield Row("Analysis, throughput", f"{ours:.0f} turns a second", f"bare model: {bare:.0f}", f"{ours / bare:.2f}")


def _replay_tables(memory: Continuity) -> None:
    # `replay` would write the files too, which are timed apart.
    memory._store.views.discard([projector.name for projector in memory._store.views.projectors])
    memory.log(limit=1)


def _bytes_per_turn(kind: str, home: Path, turns: int) -> Row:
    log, views = size_of(home / "log.db"), size_of(home / "views.db")
    sizes = {"log": log, "views": views, "files": size_of(home) - log - views}
    return Row(f"Bytes a turn, {kind}", ", ".join(f"{name} {size / turns:,.0f}" for name, size in sizes.items()))


def _disk(work: str, larger: int, smaller: int) -> Row:
    return Row(
        work, f"{larger / 1e6:,.0f} MB", f"a tenth of the data: {smaller / 1e6:,.0f} MB", f"{larger / smaller:.2f}"
    )
