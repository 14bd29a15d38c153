"""Where OpenCode keeps its history and its plugins."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import Launch, Location, PluginFolder, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "opencode"


class _OpenCode(Profile):
    own_folder = ".opencode"
    resume_words = ("opencode", "--session")

    def locations(self) -> Iterable[Location]:
        database = _database()
        return [Location(HOST, database.parent, (database.name,))]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.opencode.database import OPENCODE

        return [OPENCODE]

    def is_present(self) -> bool:
        return _settings_folder().is_dir() or _database().is_file()

    def plugin_folder(self) -> PluginFolder:
        return PluginFolder(_settings_folder() / "plugins" / "continuity", "Restart OpenCode.")

    def plugin_files(self, launch: Launch) -> Mapping[str, str]:
        """It loads each script in `plugins`, and none in a folder there."""
        return {"../continuity.js": 'export { Continuity } from "./continuity/index.js";\n'}

    def find_transcript(self, session_id: str) -> Path:
        return _database()


def _database() -> Path:
    folder = moved("XDG_DATA_HOME", Path.home() / ".local" / "share") / HOST
    return folder / (os.environ.get("OPENCODE_DB") or "opencode.db")


def _settings_folder() -> Path:
    return moved("XDG_CONFIG_HOME", Path.home() / ".config") / HOST


PROFILE = _OpenCode()
