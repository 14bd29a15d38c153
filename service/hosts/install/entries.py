"""Continuity's entries in one host's settings: finding them, putting them in and taking them out."""

from pathlib import Path
from typing import Any

from continuity.events.errors import ContinuityError
from continuity.hosts.install.json_config import JsonConfig
from continuity.hosts.install.json_edits import Pointer
from continuity.hosts.install.launcher import command_line, launcher, runs, words_of
from continuity.hosts.install.places import Place
from continuity.hosts.install.toml_config import TomlConfig

SERVER_NAME = "continuity"
# The seconds that a host waits for each. Codex allows a SessionEnd hook 3 at most.
EVENTS = {"SessionStart": 15, "UserPromptSubmit": 15, "Stop": 15, "PreCompact": 15, "SessionEnd": 3}

_JSON_SERVER = ("mcpServers", SERVER_NAME)
_TOML_SERVER = ("mcp_servers", SERVER_NAME)

Blanks = dict[str, dict[str, str]]  # by file: what was there but empty before the install


class Wiring:
    """All changes stay in memory until the files are saved."""

    def __init__(self, place: Place, blanks: Blanks) -> None:
        self.place = place
        self.hooks = JsonConfig(place.hooks, blanks.setdefault(str(place.hooks), {}))
        kind = TomlConfig if place.servers.suffix == ".toml" else JsonConfig
        self.servers: JsonConfig | TomlConfig = kind(place.servers, blanks.setdefault(str(place.servers), {}))

    def hook_commands(self, event: str) -> list[list[str]]:
        return [words_of(self.hooks.get(pointer), shell=True) for pointer in self._own_hooks(event)]

    def server_command(self) -> list[str] | None:
        words = words_of(self.server_entry(), shell=False)
        return words if runs(words, "mcp") or runs(words, "mcp", "--chats") else None

    def server_entry(self) -> dict[str, Any] | None:
        if isinstance(self.servers, TomlConfig):
            return self.servers.table(*_TOML_SERVER)
        self.servers.get(_JSON_SERVER[:1], dict)
        entry: dict[str, Any] | None = self.servers.get(_JSON_SERVER, dict)
        return entry

    def connect(self, home: Path) -> None:
        words = launcher(home)
        for event, timeout in EVENTS.items():
            self._put_hook(event, command_line([*words, "hook", self.place.host]), timeout)
        chosen = ["--chats"] if "--chats" in (self.server_command() or ()) else []
        self._put_server({"command": words[0], "args": [*words[1:], "mcp", *chosen]})

    def disconnect(self) -> None:
        for event in self.hooks.get(("hooks",), dict) or ():
            for pointer in reversed(self._own_hooks(event)):
                self._remove_hook(pointer)
        if not self.server_command():
            return
        if isinstance(self.servers, TomlConfig):
            self.servers.remove_table(*_TOML_SERVER)
        else:
            self.servers.remove(_JSON_SERVER)

    def _own_hooks(self, event: str) -> list[Pointer]:
        groups = (self.hooks.get(("hooks",), dict) or {}).get(event)
        return [
            ("hooks", event, group_index, "hooks", index)
            for group_index, group in enumerate(groups if isinstance(groups, list) else ())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for index, handler in enumerate(group["hooks"])
            if runs(words_of(handler, shell=True), "hook", self.place.host)
        ]

    def _put_hook(self, event: str, command: str, timeout: int) -> None:
        handler = {"type": "command", "command": command, "timeout": timeout}
        own = self._own_hooks(event)
        for repeat in reversed(own[1:]):
            self._remove_hook(repeat)
        if not own:
            self.hooks.append(("hooks", event), {"hooks": [handler]})
        elif "args" in self.hooks.get(own[0]):
            self.hooks.set(own[0], handler)
        else:
            self.hooks.set((*own[0], "command"), command)

    def _remove_hook(self, pointer: Pointer) -> None:
        alone = len(self.hooks.get(pointer[:-1])) == 1
        self.hooks.remove(pointer[:-2] if alone else pointer)

    def _put_server(self, fields: dict[str, Any]) -> None:
        if self.server_entry() is not None and not self.server_command():
            raise ContinuityError(
                f"{self.servers.path} has another MCP server named {SERVER_NAME!r}; rename it and try again"
            )
        if isinstance(self.servers, TomlConfig):
            self.servers.update_table(*_TOML_SERVER, fields)
        elif self.server_entry() is None:
            self.servers.set(_JSON_SERVER, {"type": "stdio", **fields})
        else:
            for key, value in fields.items():
                self.servers.set((*_JSON_SERVER, key), value)
