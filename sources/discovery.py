"""Which files an import looks at: those under the paths that were named, or those that hosts keep on this machine."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

_NEVER_HISTORY = frozenset((".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", "site-packages"))


class Location(NamedTuple):
    """Where a host keeps its history."""

    host: str
    root: Path
    patterns: tuple[str, ...]

    def files(self) -> list[Path]:
        return sorted(path for pattern in self.patterns for path in self.root.glob(pattern) if path.is_file())


def host_locations() -> list[Location]:
    user = Path.home()
    openclaw = _moved("OPENCLAW_STATE_DIR", user / ".openclaw")
    lossless_claw = _moved("LCM_DATABASE_PATH", openclaw / "lcm.db")
    locations = (
        Location("claude-code", _moved("CLAUDE_CONFIG_DIR", user / ".claude") / "projects", ("**/*.jsonl",)),
        Location("codex", codex_folder(), ("*sessions/**/rollout-*.jsonl*",)),
        Location("pi", _moved("PI_CODING_AGENT_DIR", user / ".pi" / "agent") / "sessions", ("**/*.jsonl",)),
        Location("openclaw", openclaw / "agents", ("*/sessions/*.jsonl*", "*/agent/openclaw-agent.sqlite")),
        Location("lossless-claw", lossless_claw.parent, (lossless_claw.name,)),
    )
    return [location for location in locations if location.root.is_dir()]


def codex_folder() -> Path:
    return _moved("CODEX_HOME", Path.home() / ".codex").absolute()


def files_under(folder: Path, home: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Links are followed, each folder once. The store's own home is left out: its files are projections."""
    seen = {os.path.realpath(home)} - {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - _NEVER_HISTORY)
        for name in sorted(names):
            # macOS leaves a "._" twin beside each file that it copies to another file system.
            if not name.startswith("._") and (path := Path(parent, name)).is_file():
                yield path


def _moved(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
