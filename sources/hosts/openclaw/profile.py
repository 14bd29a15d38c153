"""Where OpenClaw and its Lossless Claw plugin keep their history, and how it takes a plugin."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import ContextStart, Location, LookUp, PluginFolder, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "openclaw"
PLUGIN = "lossless-claw"
SESSION_INDEX = "sessions.json"  # holds the transcripts' keys, and may get one only later
TRACE_SUFFIX = ".trajectory.jsonl"
DATABASE = "agent/openclaw-agent.sqlite"  # in an agent's folder

_FOLDER = ".openclaw"
_OWN_PLUGIN = "continuity"


class _OpenClaw(Profile):
    own_folder = _FOLDER
    index_name = SESSION_INDEX
    trace_field = "traceSchema"
    timer_prompt = re.compile(
        r"Read HEARTBEAT\.md if it exists|\[OpenClaw (?:heartbeat|cron wake)|\[cron:[\w-]+[ \]]|HEARTBEAT(?:_OK)?$"
    )

    def locations(self) -> Iterable[Location]:
        folder = _state_folder()
        database = moved("LCM_DATABASE_PATH", folder / "lcm.db")
        return [
            Location(HOST, folder / "agents", ("*/sessions/*.jsonl*", f"*/{DATABASE}"), TRACE_SUFFIX),
            Location(PLUGIN, database.parent, (database.name,)),
        ]

    def readers(self) -> "Iterable[Reader]":
        from continuity.sources.hosts.openclaw.database import OPENCLAW_STORE
        from continuity.sources.hosts.openclaw.lossless_claw import LOSSLESS_CLAW
        from continuity.sources.hosts.openclaw.session_files import OPENCLAW

        return [OPENCLAW_STORE, OPENCLAW, LOSSLESS_CLAW]

    def is_present(self) -> bool:
        return _settings().is_file()

    def plugin_folder(self) -> PluginFolder:
        entry = "plugins", "entries", _OWN_PLUGIN
        return PluginFolder(
            _state_folder() / "extensions" / _OWN_PLUGIN,
            "Restart OpenClaw's gateway.",
            _settings(),
            (((*entry, "enabled"), True), ((*entry, "hooks", "allowConversationAccess"), True)),
            ("plugins", "allow"),
        )

    def plugin_faults(self, setting: LookUp) -> Iterable[tuple[str, str]]:
        path = _settings()
        for keys in (("enabled",), ("entries", _OWN_PLUGIN, "hooks", "allowPromptInjection")):
            if setting(path, "plugins", *keys) is False:
                yield f"{path} sets plugins.{'.'.join(keys)} to false", "remove that setting"
        if isinstance(denied := setting(path, "plugins", "deny"), list) and _OWN_PLUGIN in denied:
            yield f"{path} has {_OWN_PLUGIN} in plugins.deny", "take it out of that list"

    def context_start(self, transcript: Path, session_id: str) -> ContextStart:
        from continuity.sources.hosts.openclaw.context import context_start

        return context_start(transcript, session_id)


def _state_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = _FOLDER if profile.lower() in ("", "default") else f"{_FOLDER}-{profile}"
    return moved("OPENCLAW_STATE_DIR", moved("OPENCLAW_HOME", Path.home()) / name)


def _settings() -> Path:
    return moved("OPENCLAW_CONFIG_PATH", _state_folder() / "openclaw.json")


PROFILE = _OpenClaw()
