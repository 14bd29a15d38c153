"""Whether each host will really start Continuity, and on this home."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from continuity.api.maintenance.doctor import Check
from continuity.events.errors import ContinuityError
from continuity.hosts.install.entries import EVENTS, Wiring
from continuity.hosts.install.installer import InstallRecord
from continuity.hosts.install.launcher import command_line, pinned_home
from continuity.hosts.install.places import Place, places
from continuity.hosts.install.toml_config import TomlConfig
from continuity.sources.discovery import codex_folder


def check_wiring(home: Path) -> list[Check]:
    for_projects = [place for folder in InstallRecord.read(home).project_folders() for place in places(folder)]
    checks = {place: _check_place(place, home) for place in (*places(), *for_projects)}
    found = [check for each in checks.values() for check in each]
    wired = {place.host for place, each in checks.items() if each}
    for place in places():
        if place.host in wired:
            continue
        if place.present:
            # To leave out one host of two can be a choice.
            line = "not connected, so nothing is recorded; run `continuity install`"
            found.append(Check.of(place.title, "warning" if wired else "fault", line))
        else:
            found.append(Check.of(place.title, "ok", "not on this machine"))
    return found


def _check_place(place: Place, home: Path) -> list[Check]:
    """Nothing where Continuity is not installed."""
    try:
        wiring = Wiring(place, {})
        if not wiring.server_command() and not any(map(wiring.hook_commands, EVENTS)):
            return []
        reinstall = command_line(
            ["continuity", "install", *(["--project", str(place.project)] if place.project else [])]
        )
        faults = [f"{fault}; run `{reinstall}`" for fault in _broken_entries(wiring, home)]
        faults += _switched_off(wiring)
        checks = [Check.of(place.title, "fault", fault) for fault in faults]
        checks += [Check.of(place.title, "warning", line) for line in _untrusted(place)]
    except ContinuityError as error:
        return [Check.of(place.title, "fault", error)]
    return checks or [Check.of(place.title, "ok", f"hooks in {place.hooks}, MCP server in {place.servers}")]


def _broken_entries(wiring: Wiring, home: Path) -> Iterator[str]:
    place = wiring.place
    hooks = {event: wiring.hook_commands(event) for event in EVENTS}
    commands = [words for each in hooks.values() for words in each]
    if missing := [event for event, each in hooks.items() if not each]:
        yield f"{place.hooks} has no hook for {', '.join(missing)}"
    if repeated := [event for event, each in hooks.items() if len(each) > 1]:
        yield f"{place.hooks} has more than one hook for {', '.join(repeated)}"
    if server := wiring.server_command():
        commands.append(server)
    else:
        yield f"{place.servers} lacks the MCP server"
    for program in sorted({words[0] for words in commands}):
        if not shutil.which(program):
            yield f"it runs {program}, which is gone or cannot be run"
    for other in sorted(set(filter(None, map(pinned_home, commands)))):
        if os.path.realpath(other) != os.path.realpath(home):
            yield f"it records into {other}, not into {home}"


def _switched_off(wiring: Wiring) -> Iterator[str]:
    place = wiring.place
    if wiring.hooks.get(("disableAllHooks",)) is True:
        yield f"{place.hooks} sets disableAllHooks; remove that"
    if (wiring.server_entry() or {}).get("enabled") is False:
        yield f"{place.servers} disables the MCP server; remove its `enabled = false`"
    if isinstance(wiring.servers, TomlConfig):
        features = wiring.servers.document().unwrap().get("features")
        for name in ("hooks", "codex_hooks"):
            if isinstance(features, dict) and features.get(name) is False:
                yield f"{place.servers} turns hooks off; remove `{name} = false` from its features"


def _untrusted(place: Place) -> Iterator[str]:
    """Codex notes its trust in a hook under a key that starts with the hook's file."""
    if place.host == "codex":
        trusted = TomlConfig(codex_folder() / "config.toml", {}).table("hooks", "state") or {}
        if not any(key.startswith((str(place.hooks), str(place.hooks.resolve()))) for key in trusted):
            yield f"no hook in {place.hooks} has been trusted, so it skips them; trust them with /hooks in Codex"
