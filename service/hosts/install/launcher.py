"""The command by which a host starts Continuity, and how to know it again in a host's settings."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

_PROGRAM = re.compile(r"(?:^|[/\\])continuity(?:\.exe)?$", re.IGNORECASE)


def launcher(home: Path) -> list[str]:
    """Absolute, and with the home spelled out, since a host has neither the shell's PATH nor its variables."""
    script = shutil.which("continuity", path=sysconfig.get_path("scripts"))
    # -P keeps the project's own modules from standing in for those that Continuity imports.
    return [*([script] if script else [sys.executable, "-P", "-m", "continuity"]), "--home", str(home)]


def command_line(words: Sequence[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    # Forward slashes and double quotes mean the same to cmd and to Git Bash.
    slashed = (word.replace("\\", "/") for word in words)
    return " ".join(word if re.fullmatch(r"[\w/:.-]+", word) else f'"{word}"' for word in slashed)


def words_of(entry: object, *, shell: bool) -> list[str]:
    """What a hook's or a server's entry runs. Empty if it cannot be read."""
    if not isinstance(entry, dict) or not isinstance(command := entry.get("command"), str):
        return []
    if isinstance(arguments := entry.get("args"), list):
        return [command, *map(str, arguments)]
    try:
        return shlex.split(command) if shell else [command]
    except ValueError:
        return []


def runs(words: list[str], *subcommand: str) -> bool:
    return tuple(words[-len(subcommand) :]) == subcommand and any(map(_PROGRAM.search, words))


def pinned_home(words: list[str]) -> str | None:
    return words[words.index("--home") + 1] if "--home" in words[:-1] else None
