"""What a person waits for on real sessions: the first import, its disk, and a recall from the shell."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.stores import Stores
from benchmarks.speed.timing import BARE_PYTHON, COMMAND, Row, compared, medians, run, size_of
from continuity.analysis.models.embedding import choose_embedder

_QUESTION = "why did the tests fail"
_PROCESS_ROUNDS = 15


def first_day(stores: Stores) -> Iterator[Row]:
    choose_embedder().embed(["This downloads the model, which is not timed."])
    analysed, plain = stores.empty_folder(), stores.empty_folder()

    def import_afresh(home: Path, *options: str) -> None:
        shutil.rmtree(home)
        run(COMMAND, "--home", home, "import", *options, stores.long_sessions)

    times = medians(partial(import_afresh, analysed), partial(import_afresh, plain, "--no-analyze"), rounds=3)
    yield compared("`continuity import` of the long sessions", *times, "with `--no-analyze`")

    home, files = size_of(analysed), size_of(stores.long_sessions)
    yield Row("The home after it", f"{home / 1e6:.1f} MB", f"those files: {files / 1e6:.1f} MB", f"{home / files:.2f}")

    for name, each in (("", analysed), (", in a store with no vectors", plain)):
        recall = partial(run, COMMAND, "--home", each, "recall", "--project", "*", _QUESTION)
        if "[t" not in recall():
            raise SystemExit("the recall found nothing, so its time would mean nothing")
        times = medians(recall, partial(run, *BARE_PYTHON), rounds=_PROCESS_ROUNDS)
        yield compared(f"`continuity recall`{name}", *times, "bare Python")
