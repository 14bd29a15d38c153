"""Continuity's entries in one host's settings: finding them, putting them in and taking them out."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from continuity.events.errors import ContinuityError
from continuity.events.hosts import HOSTS, MATCHERS, Host
from continuity.hosts.install.json_config import JsonConfig
from continuity.hosts.install.json_edits import Pointer
from continuity.hosts.install.launcher import command_line, launcher, pinned_home, runs, words_of
from continuity.hosts.install.toml_config import TomlConfig
from continuity.hosts.install.trust import TrustEntries
from continuity.sources.hosts.profile import Hook, SettingsFiles, profile_of

SERVER_NAME = "continuity"
READING_TOOLS = ("recall_past_conversation", "warm_restore", "show_turns", "session_history", "rules", "why_file")

Blanks = dict[str, dict[str, str]]  # by file: what was there before the install, but looks like its work


class Place(NamedTuple):
    """One host's files, for the user or for one project."""

    host: Host
    project: Path | None
    files: SettingsFiles


def places(project: Path | None = None) -> list[Place]:
    return [Place(host, project, files) for host in HOSTS if (files := profile_of(host.name).settings_files(project))]


def open_config(path: Path, blanks: Blanks) -> JsonConfig | TomlConfig:
    kind = TomlConfig if path.suffix == ".toml" else JsonConfig
    return kind(path, blanks.setdefault(str(path), {}))


def hooks_in(config: JsonConfig) -> list[Hook]:
    """Every hook of a hooks file, in order. What is malformed is passed over."""
    return [
        Hook(event, group_index, place, group.get("matcher"), handler)
        for event, groups in (config.get(("hooks",), dict) or {}).items()
        for group_index, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, handler in enumerate(group["hooks"])
        if isinstance(handler, dict)
    ]


def _own_hooks(config: JsonConfig, host: str) -> list[Hook]:
    return [hook for hook in hooks_in(config) if runs(words_of(hook.handler, shell=True), "hook", host)]


def is_installed_for_another_home(host: str, event: str, project: Path, home: str) -> bool:
    """Whether `install` has hooked the event to a home other than this one, for the user or in that project."""
    hooks = []
    for files in filter(None, map(profile_of(host).settings_files, (None, project))):
        with suppress(ContinuityError):  # the host runs no hook from a file that it cannot read either
            hooks += _own_hooks(JsonConfig(files.hooks, {}), host)
    homes = (pinned_home(words_of(hook.handler, shell=True)) for hook in hooks if hook.event == event)
    return any(other and os.path.realpath(other) != os.path.realpath(home) for other in homes)


class Wiring:
    """All changes stay in memory until the files are saved."""

    def __init__(self, place: Place, blanks: Blanks) -> None:
        self.place = place
        self._found_before = blanks.setdefault(str(place.files.hooks), {})
        self.hooks = JsonConfig(place.files.hooks, self._found_before)
        self.servers = open_config(place.files.servers, blanks)
        self._server = profile_of(place.host.name).servers_key, SERVER_NAME
        self.trust = self._open_trust()

    def own_hooks(self) -> list[Hook]:
        return _own_hooks(self.hooks, self.place.host.name)

    def hook_commands(self, event: str) -> list[list[str]]:
        return [words_of(self.hooks.get(pointer), shell=True) for pointer in self._own_pointers(event)]

    def server_command(self) -> list[str] | None:
        words = words_of(self.server_entry(), shell=False)
        return words if runs(words, "mcp") or runs(words, "mcp", "--chats") else None

    def server_entry(self) -> dict[str, Any] | None:
        return self.servers.get_entry(*self._server)

    def connect(self, home: Path) -> None:
        words, before = launcher(home), hooks_in(self.hooks)
        self._allow_reading_tools(is_first_install=not self.own_hooks())
        for event, timeout in self.place.host.events.items():
            self._put_hook(event, command_line([*words, "hook", self.place.host.name]), timeout)
        chosen = ["--chats"] if "--chats" in (self.server_command() or ()) else []
        self._put_server({"command": words[0], "args": [*words[1:], "mcp", *chosen]})
        self._move_trust(before)

    def disconnect(self) -> None:
        before, was_installed = hooks_in(self.hooks), self.own_hooks() or self.server_command()
        for event in self.hooks.get(("hooks",), dict) or ():
            for pointer in reversed(self._own_pointers(event)):
                self._remove_hook(pointer)
        if was_installed:
            self._remove_allow_rules()
        if self.server_command():
            self.servers.remove_entry(*self._server)
        self._move_trust(before)

    def _allow_reading_tools(self, *, is_first_install: bool) -> None:
        key, rules = self._allow_rules()
        for rule in rules:
            if rule not in self.hooks.items(key):
                self.hooks.append(key, rule)
            elif is_first_install:
                self._found_before[rule] = rule

    def _remove_allow_rules(self) -> None:
        """A rule that the user had before the install stays."""
        key, rules = self._allow_rules()
        for rule in reversed(rules):
            if rule not in self._found_before and rule in (present := self.hooks.items(key)):
                self.hooks.remove((*key, present.index(rule)))

    def _allow_rules(self) -> tuple[Pointer, list[str]]:
        profile = profile_of(self.place.host.name)
        tools = READING_TOOLS if profile.allow_rules_key else ()
        return profile.allow_rules_key, [profile.allow_rule(SERVER_NAME, tool) for tool in tools]

    def _open_trust(self) -> TrustEntries | None:
        if (rules := profile_of(self.place.host.name).hook_trust()) is None:
            return None
        config = self.servers
        if config.path != rules.file or not isinstance(config, TomlConfig):
            config = TomlConfig(rules.file, {})
        path = self.hooks.path
        return TrustEntries(rules, config, [str(path), str(path.parent.resolve() / path.name), str(path.resolve())])

    def _move_trust(self, before: list[Hook]) -> None:
        """Trust goes by position, so a hook that moves up would otherwise stop running."""
        if self.trust:
            self.trust.follow(before, hooks_in(self.hooks))

    def _own_pointers(self, event: str) -> list[Pointer]:
        return [("hooks", event, hook.group, "hooks", hook.place) for hook in self.own_hooks() if hook.event == event]

    def _put_hook(self, event: str, command: str, timeout: int) -> None:
        handler = {"type": "command", "command": command, "timeout": timeout}
        own = self._own_pointers(event)
        for repeat in reversed(own[1:]):
            self._remove_hook(repeat)
        if not own:
            matcher = {"matcher": MATCHERS[event]} if event in MATCHERS else {}
            self.hooks.append(("hooks", event), {**matcher, "hooks": [handler]})
        elif "args" in self.hooks.get(own[0]):
            self.hooks.set(own[0], handler)
        else:
            self.hooks.set((*own[0], "command"), command)

    def _remove_hook(self, pointer: Pointer) -> None:
        alone = len(self.hooks.get(pointer[:-1])) == 1
        self.hooks.remove(pointer[:-2] if alone else pointer)

    def _put_server(self, fields: dict[str, Any]) -> None:
        if self.server_entry() is None:
            fields = {**profile_of(self.place.host.name).new_server_fields, **fields}
        elif not self.server_command():
            raise ContinuityError(
                f"{self.servers.path} has another MCP server named {SERVER_NAME!r}; rename it and try again"
            )
        self.servers.set_entry(*self._server, fields=fields)
