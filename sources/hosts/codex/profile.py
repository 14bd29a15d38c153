"""Where Codex keeps its history and its settings, and how its hooks behave."""

import glob
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.codex.rollouts import related_files
from continuity.sources.hosts.profile import (
    HookTrust,
    Location,
    LookUp,
    Plugin,
    Profile,
    SettingsFiles,
    moved,
    plugins_named,
)

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "codex"

_FOLDER = ".codex"


class _Codex(Profile):
    own_folder = _FOLDER
    timer_prompt = re.compile(r"<heartbeat>\s*<\w+>")
    resume_words = ("codex", "resume")
    servers_key = "mcp_servers"
    context_tokens = 2_500
    clear_end_reasons = (None, "other")  # it gives `other` for every end
    late_end_seconds = 90  # it takes about a minute

    def locations(self) -> Iterable[Location]:
        return [Location(HOST, _folder(), ("*sessions/**/rollout-*.jsonl*",))]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.codex.reader import CODEX

        return [CODEX]

    def subagent_transcripts(self, transcript: Path) -> Iterable[Path]:
        return related_files(transcript)

    def settings_files(self, project: Path | None) -> SettingsFiles:
        folder = project / _FOLDER if project else _folder()
        trusted = "the project, then the hooks" if project else "the hooks"
        step = f"Restart Codex and trust {trusted} with /hooks; it skips them until then."
        return SettingsFiles(folder / "hooks.json", folder / "config.toml", step)

    def is_present(self) -> bool:
        return _folder().is_dir() or bool(shutil.which("codex"))

    def install_faults(self, files: SettingsFiles, setting: LookUp) -> Iterator[tuple[str, str]]:
        for name in ("hooks", "codex_hooks"):
            if setting(files.servers, "features", name) is False:
                yield f"{files.servers} turns hooks off", f"remove `{name} = false` from its features"

    def enabled_plugin(self, name: str, setting: LookUp) -> Plugin | None:
        config = self.settings_files(None).servers
        for key in plugins_named(name, setting(config, "plugins")):
            if setting(config, "plugins", key, "enabled") is not False:
                versions = (_folder() / "plugins" / "cache" / key.partition("@")[2] / name).glob("*/")
                return Plugin(config, max(versions, key=lambda folder: folder.stat().st_mtime, default=None), key)
        return None

    def hook_trust(self) -> HookTrust:
        from continuity.sources.hosts.codex.trust import CodexTrust

        return CodexTrust(self.settings_files(None).servers)  # also for a project's hooks

    def find_transcript(self, session_id: str) -> Path | None:
        if "/" in session_id or "\\" in session_id:
            return None
        return max(_folder().glob(f"sessions/*/*/*/rollout-*-{glob.escape(session_id)}*.jsonl"), key=str, default=None)

    def active_period(self, transcript: Path) -> tuple[float, float] | None:
        from continuity.sources.parsing.json_lines import records_from_end, records_of
        from continuity.sources.reader import time_of

        first = next((record for record, _ in records_of(transcript)), {})
        last = next((each for each in records_from_end(transcript) if each.get("type") == "response_item"), first)
        began, ended = time_of(first.get("timestamp")), time_of(last.get("timestamp"))
        return (began / 1000, ended / 1000) if began and ended else None


def _folder() -> Path:
    return moved("CODEX_HOME", Path.home() / _FOLDER)


PROFILE = _Codex()
