"""The append rate of one log under 1, 4 and 16 writer processes: `python -m benchmarks.shared_log`.

Each writer has a session of its own and records turns of about 400 characters as fast as they are acknowledged.
PostgreSQL is a throwaway cluster on loopback with its default settings, so every commit is synced.
"""

import argparse
import multiprocessing
import os
import platform
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier

from tabulate import tabulate

from benchmarks.postgres_cluster import Cluster, execute, find_binaries
from continuity import Continuity
from continuity.commands.maintenance.verify import Chain

WRITERS = (1, 4, 16)
SETTINGS = {"embedder": "none", "daily_hour": -1}
TEXT = "The refund is now rounded once, after the tax has been added, and its test passes. " * 5


def write(home: Path, url: str | None, session: str, batch: int, seconds: float, start: Barrier) -> list[float]:
    """How long each commit took."""
    memory = Continuity(home, log_url=url, **SETTINGS)
    turn = {"session_id": session, "role": "user", "content": TEXT}
    memory.record_turns([turn])
    start.wait()
    waits, end = [], time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        memory.record_turns([turn] * batch)
        waits.append(time.perf_counter() - began)
    memory._store.close()  # without writing the files, which is no part of an append
    return waits


def measure(url: str | None, writers: int, batch: int, seconds: float) -> tuple[float, float, float]:
    """Turns a second, and the median and 99th percentile of a commit in milliseconds."""
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as home, spawn.Manager() as shared, ProcessPoolExecutor(writers, spawn) as pool:
        start = shared.Barrier(writers)
        jobs = [pool.submit(write, Path(home), url, f"s{number}", batch, seconds, start) for number in range(writers)]
        each = [job.result() for job in jobs]
        waits = sorted(wait for writer in each for wait in writer)
        require_stored(Path(home), url, len(waits) * batch + writers)
    rate = len(waits) * batch / max(map(sum, each))
    return rate, statistics.median(waits) * 1000, waits[len(waits) * 99 // 100] * 1000


def require_stored(home: Path, url: str | None, acknowledged: int) -> None:
    store = Continuity(home, log_url=url, **SETTINGS)._store
    stored = sum(record.envelope.type == "turn_recorded" for page in Chain(store.log).pages() for record in page)
    store.close()
    if stored != acknowledged:
        raise SystemExit(f"{acknowledged} turns were acknowledged, but the chain holds {stored}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="how long each row writes")
    seconds = parser.parse_args().seconds
    binaries = find_binaries()
    if binaries is None:
        raise SystemExit("needs PostgreSQL's server programs; run `apt-get install postgresql`")
    with Cluster(binaries, synced=True) as cluster:
        [(version,)] = execute(cluster.url("postgres"), "SHOW server_version")
        print(f"PostgreSQL {version}, Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
        rows = [
            (name, batch, writers, *measure(new_log(), writers, batch, seconds))
            for name, batch, new_log in (
                ("PostgreSQL", 1, cluster.new_database),
                ("PostgreSQL", 100, cluster.new_database),
                ("SQLite", 1, lambda: None),
            )
            for writers in WRITERS
        ]
    headers = ("Log", "Turns a commit", "Writers", "Turns a second", "Median commit, ms", "99th percentile, ms")
    print(tabulate(rows, headers, "github", floatfmt=("", "", "", ",.0f", ".1f", ".1f")))


if __name__ == "__main__":
    main()
