"""Where pi keeps its history and its extensions."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import Location, PluginFolder, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "pi"


class _Pi(Profile):
    shares_format = True
    resume_words = ("pi", "--session")

    def locations(self) -> Iterable[Location]:
        return [Location(HOST, self._agent_folder() / "sessions", ("**/*.jsonl",))]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.pi.reader import PI

        return [PI]

    def plugin_folder(self) -> PluginFolder:
        return PluginFolder(self._agent_folder() / "extensions" / "continuity", "Restart pi, or type /reload in it.")

    def is_present(self) -> bool:
        return self._agent_folder().is_dir()

    def _agent_folder(self) -> Path:
        return moved("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")


PROFILE = _Pi()
