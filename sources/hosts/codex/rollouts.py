"""Finds the rollout files that belong together. A thread has one file, and one more for each rewind."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from continuity.analysis.text.patterns import lazy_pattern

_FOLDERS = ("sessions", "archived_sessions")
_NAME = lazy_pattern(r"rollout-(?:\d{4}-\d\d-\d\dT[\d-]{8}|[^-]*)-([^_.]+)(?:_([^.]+))?\.jsonl")
_UP_TO_THE_DAY = len("rollout-2026-01-01")
_PARENT = re.compile(rb'"parent_thread_id":\s*"([^"]+)"')
_HEAD_BYTES = 16_384


def rollouts_near(path: Path) -> list[Path]:
    """All in the same Codex home, archived or not. For a file that was copied elsewhere, those in its folder."""
    folders = path.absolute().parents
    home = next((folder.parent for folder in folders[:4] if folder.name in _FOLDERS), None)
    if home is None:
        return list(folders[0].glob("rollout-*"))
    return [found for name in _FOLDERS for found in (home / name).rglob("rollout-*")]


def files_of(thread: str, rollouts: list[Path]) -> list[Path]:
    """Oldest first."""
    own = (path for path in rollouts if f"-{thread}." in path.name or f"-{thread}_" in path.name)
    return sorted(own, key=lambda path: (follows_rewind(path), path.name))


def file_with_id(rollout_id: str, rollouts: list[Path]) -> Path | None:
    """A thread's first file has the thread's id, and each later one an id of its own."""
    return next((path for path in rollouts if f"-{rollout_id}." in path.name or f"_{rollout_id}." in path.name), None)


def follows_rewind(path: Path) -> bool:
    name = _NAME.match(path.name)
    return bool(name and name[2])


def related_files(transcript: Path) -> Iterator[Path]:
    """The other files of its thread, and those of its subagents and of theirs."""
    if not (name := _NAME.match(transcript.name)):
        return
    rollouts = rollouts_near(transcript)
    own = files_of(name[1], rollouts)
    yield from (path for path in own if path.name != transcript.name)
    first_day = min(path.name for path in (transcript, *own))[:_UP_TO_THE_DAY]
    children: dict[str | None, list[Path]] = {}
    for path in rollouts:
        if path.name >= first_day:
            children.setdefault(_parent_of(path), []).append(path)
    threads = [name[1]]
    while threads:
        for path in children.pop(threads.pop(), ()):
            yield path
            if child := _NAME.match(path.name):
                threads.append(child[1])


def _parent_of(path: Path) -> str | None:
    """The first line is long, and names the parent near its start."""
    with suppress(OSError), path.open("rb") as file:
        if parent := _PARENT.search(file.readline(_HEAD_BYTES)):
            return parent[1].decode(errors="replace")
    return None
