"""Where pi keeps its history and its extensions."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.analysis.text.documents import MAX_SETTINGS, parse_json, read_file
from continuity.sources.hosts.profile import Location, PluginFolder, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "pi"


class _Pi(Profile):
    shares_format = True
    own_folder = ".pi"
    resume_words = ("pi", "--session")

    def locations(self) -> Iterable[Location]:
        usual = self._agent_folder() / "sessions"
        folders = usual, moved("PI_CODING_AGENT_SESSION_DIR", usual), self._folder_in_settings() or usual
        return [Location(HOST, folder, ("**/*.jsonl",)) for folder in dict.fromkeys(folders)]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.pi.reader import PI

        return [PI]

    def plugin_folder(self) -> PluginFolder:
        return PluginFolder(self._agent_folder() / "extensions" / "continuity", "Restart pi, or type /reload in it.")

    def is_present(self) -> bool:
        return self._agent_folder().is_dir()

    def _folder_in_settings(self) -> Path | None:
        """A relative one is another in each project."""
        with suppress(OSError, ValueError, RuntimeError, TypeError, KeyError):
            text = read_file(self._agent_folder() / "settings.json", MAX_SETTINGS).decode("utf-8-sig")
            if (folder := Path(parse_json(text)["sessionDir"]).expanduser()).is_absolute():
                return folder
        return None

    def _agent_folder(self) -> Path:
        return moved("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")


PROFILE = _Pi()
