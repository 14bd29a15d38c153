"""Speed, as ratios to baselines that are timed in the same run.

    python -m benchmarks.speed DATA [--only GROUP...] [--scratch DIR] [--shrink N]

DATA holds data/locomo10.json, samples/ and long-samples/. It needs the extra `benchmark`.
See benchmarks/speed.md for the method.
"""

import argparse
import compileall
import os
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

import continuity
from benchmarks.speed import bulk, reads, writes
from benchmarks.speed.first_day import first_day
from benchmarks.speed.forgetting import forgetting
from benchmarks.speed.stores import Stores

GROUPS = {
    "first-day": first_day,
    "forget": forgetting,
    "write": writes.against_peers,
    "write-large": writes.at_a_million,
    "recall": reads.recall,
    "as-of": reads.as_of,
    "handoffs": reads.handoffs,
    "processes": reads.processes,
    "replay": bulk.replay,
    "replay-large": bulk.replay_at_a_million,
    "import": bulk.importing,
    "analysis": bulk.analysis,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--scratch", type=Path, help="keep the large stores here, and use them again")
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this, for a quick look")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("CONTINUITY_")]:
        del os.environ[name]
    compileall.compile_dir(Path(continuity.__file__).parent, quiet=1)

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        stores = Stores(arguments.data, arguments.scratch or Path(scratch), arguments.shrink)
        for group in arguments.only:
            for row in GROUPS[group](stores):
                print(*row, sep=" | ", file=sys.stderr, flush=True)
                rows.append(row)
    print(tabulate(rows, ("Work", "Ours", "Baseline", "Ratio"), tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
