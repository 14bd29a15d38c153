"""Where Claude Code keeps its history and its settings, and how its hooks behave."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.events.errors import ContinuityError
from continuity.sources.hosts.profile import Location, LookUp, Plugin, Profile, SettingsFiles, moved, plugins_named

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "claude-code"

_FOLDER = ".claude"
_MOVED_BY = "CLAUDE_CONFIG_DIR"
_TAIL_BYTES = 1 << 20


class _ClaudeCode(Profile):
    own_folder = _FOLDER
    instructions_name = "claude"
    resume_words = ("claude", "--resume")
    allow_rules_key = ("permissions", "allow")
    new_server_fields = {"type": "stdio"}
    context_tokens = 2_500  # 10,000 characters
    restores_before_compacting = True
    project_variable = "CLAUDE_PROJECT_DIR"

    def locations(self) -> Iterable[Location]:
        return [Location(HOST, _folder() / "projects", ("**/*.jsonl",))]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.claude_code.reader import CLAUDE_CODE

        return [CLAUDE_CODE]

    def subagent_transcripts(self, transcript: Path) -> Iterable[Path]:
        return transcript.with_suffix("").glob("subagents/**/agent-*.jsonl")

    def may_hide_rewind(self, transcript: Path) -> bool:
        """A rewind shows only in the next message, and a typed /compact is written after its hooks have run.

        Until then, its only trace is a snapshot for a message that the transcript does not have.
        """
        from continuity.sources.parsing.json_lines import records_from_end

        announced: set[str] = set()
        with suppress(OSError):
            for record in records_from_end(transcript, _TAIL_BYTES):
                if record.get("type") in ("user", "assistant"):
                    return bool(announced - {str(record.get("uuid"))})
                if record.get("type") == "file-history-snapshot" and not record.get("isSnapshotUpdate"):
                    announced.add(str(record.get("messageId")))
        return False

    def settings_files(self, project: Path | None) -> SettingsFiles:
        if project:
            step = "Restart Claude Code, and approve the MCP server `continuity` when it asks."
            return SettingsFiles(project / _FOLDER / "settings.local.json", project / ".mcp.json", step)
        servers = moved(_MOVED_BY, Path.home()) / ".claude.json"
        return SettingsFiles(_folder() / "settings.json", servers, "Restart Claude Code.")

    def is_present(self) -> bool:
        return _folder().is_dir() or self.settings_files(None).servers.is_file() or bool(shutil.which("claude"))

    def install_faults(self, files: SettingsFiles, setting: LookUp) -> Iterator[tuple[str, str]]:
        folder = Path.cwd() / _FOLDER if files == self.settings_files(None) else files.hooks.parent
        stating = [file for file in _layers(folder) if setting(file, "disableAllHooks") is not None]
        if stating and setting(stating[-1], "disableAllHooks") is True:
            yield f"{stating[-1]} sets disableAllHooks", "remove that"

    def enabled_plugin(self, name: str, setting: LookUp) -> Plugin | None:
        enabled: dict[str, Path | None] = {}
        for file in _layers(Path.cwd() / _FOLDER):
            found = plugins_named(name, setting(file, "enabledPlugins"))
            enabled |= {key: file if is_on else None for key, is_on in found.items()}
        return next((Plugin(file, _plugin_folder(key, setting), key) for key, file in enabled.items() if file), None)


def source_key(uuid: str) -> str:
    return f"{HOST}:{uuid}"


def _layers(project_folder: Path) -> list[Path]:
    """The settings that apply in a project. The last wins."""
    return [_folder() / "settings.json", project_folder / "settings.json", project_folder / "settings.local.json"]


def _plugin_folder(key: str, setting: LookUp) -> Path | None:
    with suppress(ContinuityError, OSError):  # the host will not find the plugin either
        installs = setting(_folder() / "plugins" / "installed_plugins.json", "plugins", key)
        for install in installs if isinstance(installs, list) else ():
            if (
                isinstance(install, dict)
                and isinstance(path := install.get("installPath"), str)
                and Path(path).is_dir()
            ):
                return Path(path)
    return None


def _folder() -> Path:
    return moved(_MOVED_BY, Path.home() / _FOLDER)


PROFILE = _ClaudeCode()
