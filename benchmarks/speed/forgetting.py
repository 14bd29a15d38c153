"""Forgetting one word of a small project, in a store and in one of ten times the size."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.speed.stores import Stores
from benchmarks.speed.timing import COMMAND, ROUNDS, Row, compared, medians, run, spelt, timed
from continuity import Continuity

_SMALL_PROJECT = "small"


def forgetting(stores: Stores) -> Iterator[Row]:
    sizes = (stores.large, stores.large // 10)
    homes = [stores.copy_of(stores.of_turns(size)) for size in sizes]
    with Continuity(homes[0], embedder="none") as large, Continuity(homes[1], embedder="none") as small:
        words = {memory: _planted(memory, ROUNDS + 1) for memory in (large, small)}

        def forget(memory: Continuity) -> None:
            if not memory.forget(next(words[memory]), project=_SMALL_PROJECT).turns:
                raise SystemExit("nothing was forgotten, so its time would mean nothing")
            memory.recall(stores.questions[0], stores.project)  # a rebuild that is put off would fall to this

        times = medians(partial(forget, large), partial(forget, small))
        yield compared(f"Forgetting a word at {sizes[0]:,} turns, and reading on", *times, f"at {sizes[1]:,}")
        longest = _longest_read_beside(homes[0], next(words[large]), partial(large.recall, "dog", stores.project))
        yield Row("The longest recall in another project and process meanwhile", spelt(longest))


def _planted(memory: Continuity, how_many: int) -> Iterator[str]:
    words = [f"zebrafish{number}x" for number in range(how_many)]
    for word in words:
        memory.record_turn("small", "user", f"The gate code is {word}.", project=_SMALL_PROJECT)
    memory.flush()
    return iter(words)


def _longest_read_beside(home: Path, word: str, read: partial) -> float:
    with ThreadPoolExecutor() as pool:
        command = pool.submit(
            run, COMMAND, "--home", home, "forget", "--text", word, "--project", _SMALL_PROJECT, "--yes"
        )
        times = [timed(read)]
        while not command.done():
            times.append(timed(read))
        command.result()
    return max(times)
