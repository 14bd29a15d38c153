"""Many clients at once against `continuity serve` on loopback: is anything lost, and how quickly is each answered?

    python -m benchmarks.http_load [--clients 32] [--turns 100] [--embedder none]

Each client is a runtime with a family of its own. It records turns without pause, recalls after every 10th and
restores after every 50th. The exit status is 1 if a request fails or the log differs from what was acknowledged.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.invented_text import sentence
from benchmarks.server_process import Server, serving
from continuity import Continuity

_RECALL_EVERY, _RESTORE_EVERY = 10, 50


class Client:
    """`http.client` takes little of the processor, which the server has to share."""

    def __init__(self, server: Server, family: str) -> None:
        self.family = family
        self.acknowledged: list[str] = []
        self.failures: list[str] = []
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._headers = server.authorization | {"Content-Type": "application/json"}
        self._connection = HTTPConnection(server.url.removeprefix("http://"), timeout=120)

    def run(self, turns: int, deadline: float) -> None:
        chance = random.Random(self.family)
        own = {"project": "load", "session_key": self.family, "session_id": self.family}
        with closing(self._connection):
            for number in range(1, turns + 1):
                if time.monotonic() > deadline:
                    return
                role = "user" if number % 2 else "assistant"
                if self._post("turns", **own, turn_id=str(number), role=role, content=sentence(chance, 30)):
                    self.acknowledged.append(str(number))
                if number % _RECALL_EVERY == 0:
                    self._post("recall", project="load", query=sentence(chance, 5))
                if number % _RESTORE_EVERY == 0:
                    self._post("restore", family=self.family, after="compaction")

    def _post(self, route: str, **fields: str) -> bool:
        started = time.perf_counter()
        try:
            self._connection.request("POST", f"/v1/{route}", json.dumps(fields).encode(), self._headers)
            response = self._connection.getresponse()
            body = response.read()
            failure = None if response.status == 200 else f"{response.status} {body.decode()}"
        except (OSError, HTTPException) as error:
            self._connection.close()
            failure = repr(error)
        self.seconds[route].append(time.perf_counter() - started)
        if failure:
            self.failures.append(f"{route}: {failure}")
        return failure is None


class Run(NamedTuple):
    clients: list[Client]
    seconds: float
    faults: list[str]


def load(home: Path, clients: int, turns: int, most_seconds: float, embedder: str) -> Run:
    with serving(home, embedder=embedder) as server, ThreadPoolExecutor(clients) as pool:
        warming = Client(server, "warming")
        warming.run(_RESTORE_EVERY, time.monotonic() + most_seconds)
        crowd = [Client(server, f"client-{number}") for number in range(clients)]
        started = time.monotonic()
        list(pool.map(lambda client: client.run(turns, started + most_seconds), crowd))
        seconds = time.monotonic() - started
    faults = [failure for client in (warming, *crowd) for failure in client.failures]
    with Continuity(home, embedder="none") as memory:
        for client in crowd:
            stored = [entry.facts["turn_id"] for entry in memory.log(family=client.family, type="turn_recorded")]
            if stored != client.acknowledged:
                faults.append(f"{client.family}: the log holds {stored}, but {client.acknowledged} were acknowledged")
        faults += memory.verify().problems
    return Run(crowd, seconds, faults)


def report(run: Run) -> str:
    rows = []
    for route in ("turns", "recall", "restore"):
        times = sorted(1000 * each for client in run.clients for each in client.seconds[route])
        if times:
            percentiles = statistics.median(times), times[len(times) * 95 // 100], times[len(times) * 99 // 100]
            rows.append((f"POST /v1/{route}", len(times), len(times) / run.seconds, *percentiles))
    headers = ("route", "requests", "a second", "median ms", "95th ms", "99th ms")
    total = sum(row[1] for row in rows)
    summary = (
        f"{len(run.clients)} clients, {total:,} requests in {run.seconds:.1f} s: {total / run.seconds:.0f} a second"
    )
    return f"{tabulate(rows, headers, floatfmt='.1f')}\n\n{summary}, {len(run.faults)} failed or lost"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--turns", type=int, default=100, help="for each client")
    parser.add_argument("--seconds", type=float, default=120, help="after which clients send no more")
    parser.add_argument("--embedder", default="Xenova/all-MiniLM-L6-v2")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = load(Path(folder), options.clients, options.turns, options.seconds, options.embedder)
    print(report(run))
    sys.exit("\n".join(run.faults) or 0)


if __name__ == "__main__":
    main()
