"""Where pi keeps its history."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import Location, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "pi"


class _Pi(Profile):
    shares_format = True
    resume_words = ("pi", "--session")

    def locations(self) -> Iterable[Location]:
        folder = moved("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")
        return [Location(HOST, folder / "sessions", ("**/*.jsonl",))]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.pi.reader import PI

        return [PI]


PROFILE = _Pi()
