"""Kills writer, analysis, replay and forget processes at random moments, and checks the store after each kill.

Run as `python -m benchmarks.crash_soak [ROUNDS] [SEED]`.
"""

import json
import multiprocessing
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import yaml

from benchmarks.crash_workers import BATCH, JOBS, LAST_LINE, batch, secret_word, work
from continuity import Continuity

_ROUNDS_IN_A_HOME = 8  # a check reads the whole store, and a new home puts its creation under fire too
_LONGEST_WAIT = 0.2  # seconds
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class BrokenPromiseError(Exception):
    pass


def soak(rounds: int, seed: int) -> Counter[str]:
    """Raise at the first broken promise. The counts show what the kills really met."""
    rng, tally = random.Random(seed), Counter[str]()
    for first in range(0, rounds, _ROUNDS_IN_A_HOME):
        with tempfile.TemporaryDirectory(prefix="crash-soak-") as folder:
            home, notes = Path(folder) / "home", Path(folder) / "notes"
            notes.touch()
            for number in range(first, min(rounds, first + _ROUNDS_IN_A_HOME)):
                jobs = ["writer", list(JOBS)[number % len(JOBS)]]
                _run_and_kill(jobs, home, notes, number, rng)
                tally.update(["rounds", *(f"{job} processes killed" for job in jobs)])
                tally += check(home, notes)
            tally.update(f"acknowledged: {verb}" for verb, _ in _read(notes) if verb in ("recorded", "saved", "forgot"))
    return tally


def check(home: Path, notes: Path) -> Counter[str]:
    noted: dict[str, list[str]] = defaultdict(list)
    for verb, name in _read(notes):
        noted[verb].append(name)
    tally = Counter[str]()
    _check_files_are_whole(home)
    swept_before = _swept(home)
    with Continuity(home, embedder="none", log_url=None) as memory:
        tally["erasures finished at the next open"] = int(_swept(home) != swept_before)
        turns = _stored(home, "turn_recorded", "turn_id")
        _check_erasures(home, noted, dict(turns))
        _check_writes(noted, Counter(name for name, _ in turns), dict(_stored(home, "handoff_saved", "handoff_id")))
        for name in set(noted["sent"]) - set(noted["recorded"]):
            duplicate = memory.record_turns(batch(name))[0].duplicate
            tally[f"unacknowledged batches {'already stored' if duplicate else 'stored by a retry'}"] += 1
            with notes.open("a") as file:
                file.write(f"recorded {name}\n")
        problems = memory.verify().problems
        _require(not problems, f"verify: {problems[:3]}")
    return tally


def _run_and_kill(jobs: list[str], home: Path, notes: Path, number: int, rng: random.Random) -> None:
    # Forking from a server that has done the imports lets each kill land in the work and not in start-up.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(
        ["continuity.api.continuity", "continuity.api.analyzing.analyzer", "filelock", "yaml"]
    )
    ready = context.Semaphore(0)
    workers = [
        context.Process(target=work, args=(job, home, notes, f"{number}-{index}", rng.randrange(4), ready), name=job)
        for index, job in enumerate(jobs)
    ]
    try:
        for worker in workers:
            worker.start()
        _require(all(ready.acquire(timeout=120) for _ in workers), "a worker is stuck, or failed by itself")
        for worker in rng.sample(workers, len(workers)):
            time.sleep(_LONGEST_WAIT * rng.random() ** 2)
            _require(worker.is_alive(), f"the {worker.name} process failed by itself")
            worker.kill()
    finally:
        for worker in filter(lambda each: each.pid, workers):
            worker.kill()
            worker.join()


def _check_files_are_whole(home: Path) -> None:
    for path in home.glob("*/**/[!.]*.*"):
        text = path.read_text(encoding="utf-8")
        _require(bool(text), f"{path} is empty")
        if path.suffix == ".md":
            _require(text.rstrip().endswith(LAST_LINE), f"{path} is cut short")
        elif path.suffix == ".json":
            json.loads(text)
        elif path.suffix == ".yaml":
            yaml.load(text, _LOADER)


def _check_writes(noted: dict[str, list[str]], turns: Counter[str], handoffs: dict[str, str]) -> None:
    for name in noted["sent"]:
        copies = {turns[f"{name}.{index}"] for index in range(BATCH)}
        whole_or_absent = copies == {1} or (copies == {0} and name not in noted["recorded"])
        _require(whole_or_absent, f"batch {name} is lost, doubled or partly stored")
    for name in noted["saved"]:
        _require(name in handoffs, f"handoff {name} is lost")


def _check_erasures(home: Path, noted: dict[str, list[str]], turns: dict[str, str]) -> None:
    disk = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    for name in noted["forgetting"]:
        if secret_word(name) in turns[name]:
            _require(name not in noted["forgot"], f"erasure {name} is lost")
        else:
            _require(secret_word(name).encode() not in disk, f"erasure {name} did not reach the disk")


def _stored(home: Path, event_type: str, key: str) -> list[tuple[str, str]]:
    """Read with plain SQL, so that the product does not vouch for itself."""
    with closing(sqlite3.connect(home / "log.db")) as db:
        sql = "SELECT json_extract(facts, ?), content FROM events JOIN bodies USING (position) WHERE type = ?"
        return db.execute(sql, (f"$.{key}", event_type)).fetchall()


def _read(notes: Path) -> list[list[str]]:
    return [line.split() for line in notes.read_text().splitlines()]


def _swept(home: Path) -> list[bytes]:
    return [path.read_bytes() for path in home.glob(".continuity-swept")]


def _require(promise: bool, otherwise: str) -> None:
    if not promise:
        raise BrokenPromiseError(otherwise)


def main(rounds: int = 1000, seed: int = 1) -> None:
    for name, count in sorted(soak(rounds, seed).items()):
        print(f"{count:>8,}  {name}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
