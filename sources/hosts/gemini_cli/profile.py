"""Where Gemini CLI keeps its history, and the extension by which it takes hooks and tools."""

import glob
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import Launch, Location, LookUp, PluginFolder, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "gemini-cli"
AFTER_SUMMARY = "Got it. Thanks for the additional context!"  # the host writes this as the model's answer to a summary

_FOLDER = ".gemini"
_EXTENSION = "continuity"


class _GeminiCli(Profile):
    own_folder = _FOLDER
    instructions_name = "gemini"
    resume_words = ("gemini", "--resume")

    def locations(self) -> Iterable[Location]:
        return [Location(HOST, _folder() / "tmp", ("*/chats/**/*.jsonl", "*/chats/**/*.json"))]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.gemini_cli.files import GEMINI_CLI

        return [GEMINI_CLI]

    def subagent_transcripts(self, transcript: Path) -> Iterable[Path]:
        if transcript.parent.name != "chats" or not transcript.name.startswith("session-"):
            return ()
        return sorted(transcript.parent.glob(f"{glob.escape(short_id_in(transcript))}*/*.jsonl"))

    def is_present(self) -> bool:
        return (_folder() / "settings.json").is_file() or super().is_present()

    def plugin_folder(self) -> PluginFolder:
        return PluginFolder(_folder() / "extensions" / _EXTENSION, "Restart Gemini CLI.")

    def plugin_files(self, launch: Launch) -> Mapping[str, str]:
        program, *arguments = launch.command
        servers = {_EXTENSION: {"command": program, "args": [*arguments, "mcp"]}}
        handler = {"name": _EXTENSION, "type": "command", "command": launch.hook_line}
        hooks = {
            event: [{"hooks": [handler | {"timeout": 1000 * seconds}]}] for event, seconds in launch.events.items()
        }
        files = {
            "gemini-extension.json": {"name": _EXTENSION, "version": launch.version, "mcpServers": servers},
            "hooks/hooks.json": {"hooks": hooks},
        }
        return {name: json.dumps(content, indent=2) + "\n" for name, content in files.items()}

    def plugin_faults(self, setting: LookUp) -> Iterable[tuple[str, str]]:
        path = _folder() / "settings.json"
        if setting(path, "hooksConfig", "enabled") is False:
            yield f"{path} sets hooksConfig.enabled to false", "remove that setting"
        if isinstance(disabled := setting(path, "hooksConfig", "disabled"), list) and _EXTENSION in disabled:
            yield f"{path} has {_EXTENSION} in hooksConfig.disabled", "take it out of that list"

    def compactions_in(self, transcript: Path) -> int:
        mark = json.dumps(AFTER_SUMMARY).encode()
        with transcript.open("rb") as lines:
            return sum(mark in line for line in lines)


def short_id_in(transcript: Path) -> str:
    """A file's name ends with the start of its session's id."""
    return transcript.stem.rpartition("-")[2]


def _folder() -> Path:
    return moved("GEMINI_CLI_HOME", Path.home()) / _FOLDER


PROFILE = _GeminiCli()
