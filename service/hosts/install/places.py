"""Where each host keeps its hooks and its MCP servers."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from continuity.sources.discovery import codex_folder


class Place(NamedTuple):
    """One host's files, for the user or for one project."""

    host: str
    title: str
    project: Path | None
    hooks: Path
    servers: Path
    present: bool  # the host is on this machine
    next_step: str


def places(project: Path | None = None) -> list[Place]:
    return [_claude_code(project), _codex(project)]


def _claude_code(project: Path | None) -> Place:
    moved = _moved("CLAUDE_CONFIG_DIR")
    folder = moved or Path.home() / ".claude"
    hooks, servers = folder / "settings.json", (moved or Path.home()) / ".claude.json"
    present = folder.is_dir() or servers.is_file() or bool(shutil.which("claude"))
    step = "Restart Claude Code."
    if project:
        hooks, servers = project / ".claude" / "settings.local.json", project / ".mcp.json"
        step = "Restart Claude Code, and approve the MCP server `continuity` when it asks."
    return Place("claude-code", "Claude Code", project, hooks, servers, present, step)


def _codex(project: Path | None) -> Place:
    present = codex_folder().is_dir() or bool(shutil.which("codex"))
    folder = project / ".codex" if project else codex_folder()
    trusted = "the project, then the hooks" if project else "the hooks"
    step = f"Restart Codex and trust {trusted} with /hooks; it skips them until then."
    return Place("codex", "Codex", project, folder / "hooks.json", folder / "config.toml", present, step)


def _moved(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None
