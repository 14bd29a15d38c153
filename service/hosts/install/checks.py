"""Whether each host will really start Continuity, and on this home."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from continuity.api.maintenance.doctor import Check
from continuity.capture.spool import Spool
from continuity.events.errors import ContinuityError
from continuity.events.hosts import LATER_EVENTS, Host
from continuity.home import find_home
from continuity.hosts.install.entries import SERVER_NAME, Place, Wiring, hooks_in, open_config, places
from continuity.hosts.install.installer import InstallRecord
from continuity.hosts.install.json_config import JsonConfig
from continuity.hosts.install.launcher import command_line, pinned_home
from continuity.hosts.install.toml_config import TomlConfig
from continuity.hosts.install.trust import TrustEntries
from continuity.sources.hosts.profile import Hook, Plugin, profile_of

_PLUGIN_HOOKS = "hooks/hooks.json"


def check_wiring(home: Path) -> list[Check]:
    for_projects = [place for folder in InstallRecord.read(home).project_folders() for place in places(folder)]
    checks = {place: _check_place(place, home) for place in (*places(), *for_projects)}
    heard = {note.host for note in Spool(home).notes()}
    installed = {place.host.name for place, each in checks.items() if each}
    for place in places():
        checks[place] += _check_plugin(place, home, has_called=place.host.name in heard - installed)
    found = [check for each in checks.values() for check in each]
    wired = {place.host for place, each in checks.items() if each}
    for place in places():
        if place.host in wired:
            continue
        if profile_of(place.host.name).is_present():
            # To leave out one host of two can be a choice.
            line = "not connected, so nothing is recorded", "run `continuity install`"
            found.append(Check.of(place.host.title, "warning" if wired else "fault", *line))
        else:
            found.append(Check.of(place.host.title, "ok", "not on this machine"))
    return found


def enabled_plugin(host: Host) -> Plugin | None:
    try:
        return profile_of(host.name).enabled_plugin(SERVER_NAME, _setting)
    except ContinuityError:
        return None  # settings that do not parse are reported where they are edited or checked


def _check_place(place: Place, home: Path) -> list[Check]:
    """Nothing where Continuity is not installed."""
    host, files = place.host, place.files
    try:
        wiring = Wiring(place, {})
        if not wiring.server_command() and not any(map(wiring.hook_commands, host.events)):
            return []
        reinstall = command_line(
            ["continuity", "install", *(["--project", str(place.project)] if place.project else [])]
        )
        faults = [(fault, f"run `{reinstall}`") for fault in _broken_entries(wiring, home)]
        if (wiring.server_entry() or {}).get("enabled") is False:
            faults.append((f"{files.servers} disables the MCP server", "remove its `enabled = false`"))
        faults += profile_of(host.name).install_faults(files, _setting)
        checks = [Check.of(host.title, "fault", *fault) for fault in faults]
        if not faults and (lacking := [event for event in host.events if not wiring.hook_commands(event)]):
            finding = f"{files.hooks} has no hook for {', '.join(lacking)}, which this version adds"
            checks.append(Check.of(host.title, "warning", finding, f"run `{reinstall}`"))
        checks += _check_trust(host, wiring.trust, wiring.own_hooks(), str(files.hooks))
    except ContinuityError as error:
        return [Check.of_error(host.title, "fault", error)]
    return checks or [Check.of(host.title, "ok", f"hooks in {files.hooks}, MCP server in {files.servers}")]


def _check_plugin(place: Place, home: Path, *, has_called: bool) -> list[Check]:
    """Nothing where the plugin is not enabled. `has_called` says that its hooks are known to reach this home."""
    host, profile = place.host, profile_of(place.host.name)
    if (plugin := enabled_plugin(host)) is None:
        return []
    try:
        hooks = hooks_in(JsonConfig(plugin.folder / _PLUGIN_HOOKS, {})) if plugin.folder else []
        faults = [*profile.install_faults(place.files, _setting), *(() if has_called else _environment_faults(home))]
        if not hooks:
            finding = f"{plugin.settings} enables the plugin {plugin.key}, whose files are gone"
            faults.insert(0, (finding, "install the plugin again"))
        checks = [Check.of(host.title, "fault", *fault) for fault in faults]
        if hooks and (missing := [event for event in host.events if all(hook.event != event for hook in hooks)]):
            finding = f"the plugin {plugin.key} has no hook for {', '.join(missing)}"
            checks.append(Check.of(host.title, "warning", finding, "update the plugin"))
        if rules := profile.hook_trust():
            trust = TrustEntries(rules, TomlConfig(rules.file, {}), [rules.plugin_source(plugin, _PLUGIN_HOOKS)])
            checks += _check_trust(host, trust, hooks, f"the plugin {plugin.key}")
    except ContinuityError as error:
        return [Check.of_error(host.title, "fault", error)]
    return checks or [Check.of(host.title, "ok", f"the plugin {plugin.key}, enabled in {plugin.settings}")]


def _environment_faults(home: Path) -> Iterator[tuple[str, str]]:
    """The plugin finds the command and the home by the host's environment, which is taken to be like this one."""
    if not shutil.which("continuity"):
        remedy = "put it there, or use `continuity install` in place of the plugin"
        yield "the plugin runs `continuity`, which is not on the PATH", remedy
    if os.path.realpath(default := find_home()) != os.path.realpath(home):
        remedy = "set CONTINUITY_HOME for the host, or use `continuity install` in place of the plugin"
        yield f"the plugin records into {default}, not into {home}", remedy


def _check_trust(host: Host, trust: TrustEntries | None, hooks: list[Hook], where: str) -> Iterator[Check]:
    if trust and (skipped := trust.skipped(hooks)):
        events = ", ".join(dict.fromkeys(hook.event for hook in skipped))
        finding = f"it skips the hooks for {events} in {where}, which are not trusted or are turned off"
        yield Check.of(host.title, "warning", finding, trust.remedy)


def _broken_entries(wiring: Wiring, home: Path) -> Iterator[str]:
    files = wiring.place.files
    hooks = {event: wiring.hook_commands(event) for event in wiring.place.host.events}
    commands = [words for each in hooks.values() for words in each]
    if missing := [event for event, each in hooks.items() if not each and event not in LATER_EVENTS]:
        yield f"{files.hooks} has no hook for {', '.join(missing)}"
    if repeated := [event for event, each in hooks.items() if len(each) > 1]:
        yield f"{files.hooks} has more than one hook for {', '.join(repeated)}"
    if server := wiring.server_command():
        commands.append(server)
    else:
        yield f"{files.servers} lacks the MCP server"
    for program in sorted({words[0] for words in commands}):
        if not shutil.which(program):
            yield f"it runs {program}, which is gone or cannot be run"
    for other in sorted(set(filter(None, map(pinned_home, commands)))):
        if os.path.realpath(other) != os.path.realpath(home):
            yield f"it records into {other}, not into {home}"


def _setting(path: Path, *keys: str) -> Any:
    value = open_config(path, {}).values()
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
