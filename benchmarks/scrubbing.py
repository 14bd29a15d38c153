"""Lists what scrubbing takes out of the files in some folders, for judging by eye, and how fast it goes.

Run as `python -m benchmarks.scrubbing FOLDER...`. Each hit is shown with its surroundings, already redacted.
"""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from continuity.analysis.decoding import decode
from continuity.analysis.masking import texts_in
from continuity.analysis.secrets import REDACTED, scrub
from continuity.sources.json_lines import parse_line


def texts_of(path: Path) -> Iterator[str]:
    if path.suffix != ".jsonl":
        yield decode(path.read_bytes())
        return
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            yield "\n".join(texts_in(parse_line(line)))


def main(folders: list[str]) -> None:
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.suffix in (".jsonl", ".md", ".py")]
    texts = [(path, text.replace(REDACTED, "")) for path in sorted(paths) for text in texts_of(path)]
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
    main(sys.argv[1:])
