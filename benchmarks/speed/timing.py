"""Times pieces of work side by side."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROUNDS = 5
COMMAND = str(Path(sys.executable).with_name("continuity"))
BARE_PYTHON = (sys.executable, "-c", "import json, sqlite3")


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str = ""
    ratio: str = ""


def compared(work: str, ours: float, baseline: float, name: str) -> Row:
    return Row(work, spelt(ours), f"{name}: {spelt(baseline)}", f"{ours / baseline:.2f}")


def spelt(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*contenders: Callable[[], object], each: int = 1, rounds: int = ROUNDS) -> list[float]:
    """The contenders take turns, so that a busy moment hits them all. `each` is how many operations one call makes."""
    times = [[timed(contender) for contender in contenders] for _ in range(rounds)]
    return [median(column) / each for column in zip(*times, strict=True)]


def run(*command: object, stdin: str = "") -> str:
    return subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, check=True).stdout


def peak_memory(*command: object) -> int:
    """Run the command, and return its largest resident size in bytes."""
    # A child inherits its parent's peak, so a small process stands in between.
    report = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)\n"
    report += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(run(sys.executable, "-c", report, *command)) * (1 if sys.platform == "darwin" else 1024)


def size_of(*paths: Path) -> int:
    return sum(file.stat().st_size for path in paths for file in (path, *path.rglob("*")) if file.is_file())
