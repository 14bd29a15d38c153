"""Where OpenClaw and its Lossless Claw plugin keep their history."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.sources.hosts.profile import Location, Profile, moved

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

HOST = "openclaw"
PLUGIN = "lossless-claw"
SESSION_INDEX = "sessions.json"  # holds the transcripts' keys, and may get one only later
TRACE_SUFFIX = ".trajectory.jsonl"
DATABASE = "agent/openclaw-agent.sqlite"  # in an agent's folder

_FOLDER = ".openclaw"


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


def _state_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = _FOLDER if profile.lower() in ("", "default") else f"{_FOLDER}-{profile}"
    return moved("OPENCLAW_STATE_DIR", moved("OPENCLAW_HOME", Path.home()) / name)


PROFILE = _OpenClaw()
