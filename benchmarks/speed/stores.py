"""Large stores and transcript folders, made by repeating the benchmark's data under new ids."""

import re
import shutil
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.quality_data import read_locomo
from continuity import Continuity
from continuity.analysis.models.embedding import DEFAULT_MODEL, choose_embedder

_ID = re.compile(rb"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?<=msg_)\w{8}")
_BATCH = 5_000


class Stores:
    def __init__(self, data: Path, scratch: Path, shrink: int) -> None:
        self.conversations = read_locomo(data / "data" / "locomo10.json")
        self.large, self.huge = 100_000 // shrink, 1_000_000 // shrink
        self.shrink = shrink
        self.long_sessions = data / "long-samples"
        self._samples = data / "samples" / "claude-code"
        self._scratch = scratch
        self._names = count()
        # A session start is told about the project of its directory.
        self.project = str(self._kept("workspace", Path.mkdir).resolve())

    @cached_property
    def questions(self) -> list[str]:
        return [question.text for each in self.conversations for question in each.questions][::15]

    def turns(self, how_many: int) -> Iterator[dict]:
        """Each copy of a conversation is a family of its own, and all are in one project."""
        copies = (
            turn | {"project": self.project, **{key: f"{copy}/{turn[key]}" for key in ("session_key", "session_id")}}
            for copy in count()
            for each in self.conversations
            for turn in each.turns
        )
        return islice(copies, how_many)

    def of_turns(self, how_many: int) -> Path:
        return self._kept(f"turns-{how_many}", lambda home: self._record(home, self.turns(how_many), "none"))

    def with_vectors(self) -> Path:
        def fill(home: Path) -> None:
            texts = list({turn["content"] for turn in self.turns(self.large)})
            vectors = dict(zip(texts, choose_embedder().embed(texts).tolist(), strict=True))
            turns = (
                turn | {"embedding": vectors[turn["content"]], "embedding_model": DEFAULT_MODEL}
                for turn in self.turns(self.large)
            )
            self._record(home, turns, DEFAULT_MODEL)

        return self._kept(f"vectors-{self.large}", fill)

    def of_handoffs(self, how_many: int) -> Path:
        def fill(home: Path) -> None:
            with Continuity(home, embedder="none") as memory:
                for number, markdown in enumerate(islice(self.handoffs(1), how_many)):
                    written = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=number)
                    memory.save_handoff(markdown, self.project, timestamp=written)

        return self._kept(f"handoffs-{how_many}", fill)

    def handoffs(self, first_number: int) -> Iterator[str]:
        texts = cycle(markdown for each in self.conversations for markdown, _ in each.handoffs)
        return (re.sub(r"S\d+", f"S{number}", text, count=1) for number, text in enumerate(texts, first_number))

    def transcripts(self, size: int) -> Path:
        def fill(folder: Path) -> None:
            files = {path.relative_to(self._samples): path.read_bytes() for path in self._samples.rglob("*.jsonl")}
            for copy in range(-(-size // sum(map(len, files.values())))):
                for name, content in files.items():
                    path = folder / str(copy) / _renamed(bytes(name), copy).decode()
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(_renamed(content, copy))

        return self._kept(f"transcripts-{size}", fill)

    def empty_folder(self) -> Path:
        folder = self._scratch / "fresh" / str(next(self._names))
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def copy_of(self, home: Path) -> Path:
        return shutil.copytree(home, self.empty_folder(), dirs_exist_ok=True)

    def _kept(self, name: str, fill: Callable[[Path], object]) -> Path:
        path = self._scratch / name
        if not path.exists():
            partial = self.empty_folder() / name
            fill(partial)
            partial.rename(path)
        return path

    def _record(self, home: Path, turns: Iterator[dict], embedder: str) -> None:
        with Continuity(home, embedder=embedder) as memory:
            while batch := list(islice(turns, _BATCH)):
                memory.record_turns(batch)
            if embedder != "none":
                memory.analyze()


def _renamed(content: bytes, copy: int) -> bytes:
    return _ID.sub(lambda match: match[0][:5] + b"%03x" % copy, content)
