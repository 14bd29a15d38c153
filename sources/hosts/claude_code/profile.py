"""Where Claude Code keeps its history and its settings, and how its hooks behave."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import Location, LookUp, Profile, SettingsFiles, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "claude-code"

_FOLDER = ".claude"
_MOVED_BY = "CLAUDE_CONFIG_DIR"


class _ClaudeCode(Profile):
    own_folder = _FOLDER
    instructions_name = "claude"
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

    def settings_files(self, project: Path | None) -> SettingsFiles:
        if project:
            step = "Restart Claude Code, and approve the MCP server `continuity` when it asks."
            return SettingsFiles(project / _FOLDER / "settings.local.json", project / ".mcp.json", step)
        servers = moved(_MOVED_BY, Path.home()) / ".claude.json"
        return SettingsFiles(_folder() / "settings.json", servers, "Restart Claude Code.")

    def is_present(self) -> bool:
        return _folder().is_dir() or self.settings_files(None).servers.is_file() or bool(shutil.which("claude"))

    def install_faults(self, files: SettingsFiles, setting: LookUp) -> Iterator[tuple[str, str]]:
        if setting(files.hooks, "disableAllHooks") is True:
            yield f"{files.hooks} sets disableAllHooks", "remove that"


def source_key(uuid: str) -> str:
    return f"{HOST}:{uuid}"


def _folder() -> Path:
    return moved(_MOVED_BY, Path.home() / _FOLDER)


PROFILE = _ClaudeCode()
