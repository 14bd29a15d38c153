"""Measures the scrubber: how many generated secrets survive it, what it takes out of real files, and how fast it goes.

`python -m benchmarks.scrubbing` gives the survival rate for each shape of secret.
`python -m benchmarks.scrubbing FOLDER...` shows each hit in those folders, already redacted, for judging by eye.
"""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from continuity.analysis.secrets import REDACTED, scrub
from continuity.analysis.text.decoding import decode_text
from continuity.analysis.text.nested_values import texts_in
from continuity.sources.parsing.json_lines import parse_line
from tests.made_up_secrets import SHAPES, survivors

SUFFIXES = ".jsonl", ".md", ".py", ".js", ".log"
VALUES = 10_000
SEED = 2031  # not the tests' seed


def texts_of(path: Path) -> Iterator[str]:
    if path.suffix != ".jsonl":
        yield decode_text(path.read_bytes())
        return
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            yield "\n".join(texts_in(parse_line(line), keys=True))


def survival() -> None:
    print(f"Of {VALUES:,} generated secrets of each shape, those that leave a character or more:")
    for name, make in SHAPES.items():
        print(f"{len(survivors(make, scrub, VALUES, SEED)) / VALUES:7.2%}  {name}")


def hits_in(folders: list[str]) -> None:
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.suffix in SUFFIXES]
    texts = [(path, text.replace(REDACTED, "")) for path in sorted(paths) if path.is_file() for text in texts_of(path)]
    started = time.process_time()
    scrubbed = [(path, scrub(text)) for path, text in texts]
    seconds = time.process_time() - started
    hits = 0
    for path, text in scrubbed:
        for hit in re.finditer(re.escape(REDACTED), text):
            hits += 1
            print(f"{path.name}: {text[max(0, hit.start() - 30) : hit.end() + 10]!r}")
    size = sum(len(text) for _, text in texts) / 1e6
    print(f"{hits} hits in {len(paths)} files, {size:.1f} million characters, {size / seconds:.0f} million a second")


if __name__ == "__main__":
    if sys.argv[1:]:
        hits_in(sys.argv[1:])
    else:
        survival()
