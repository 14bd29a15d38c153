"""A plugin that ships in this package, as a copy in the folder from which its host loads it.

A copy still loads when the package is gone, where a link would break the host's start.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files as files_of
from pathlib import Path

from continuity.analysis.text.documents import MAX_DOCUMENT, parse_json
from continuity.events.errors import ContinuityError
from continuity.events.hosts import Host
from continuity.hosts.install.config_file import ConfigFile
from continuity.hosts.install.entries import Blanks
from continuity.hosts.install.json_config import JsonConfig
from continuity.hosts.install.launcher import command_line, launcher
from continuity.sources.hosts.profile import Launch, PluginFolder, package_of, profile_of

Tools = Sequence[Mapping[str, object]]  # as the MCP server lists them

_BRIDGE = "bridge.mjs"
_DESCRIPTION = "continuity.json"  # what the bridge reads, and by which the folder is known as Continuity's


class PluginCopy:
    """All changes stay in memory until the files are saved."""

    def __init__(self, host: Host, place: PluginFolder, blanks: Blanks, tools: Tools = ()) -> None:
        self._host, self._place, self._blanks, self._tools = host, place, blanks, tools
        self._description = ConfigFile(place.folder / _DESCRIPTION, MAX_DOCUMENT)
        self._copies: list[ConfigFile] = []
        self._settings: JsonConfig | None = None

    @property
    def is_installed(self) -> bool:
        return self._description.text is not None

    def command(self) -> list[str]:
        """What the copy runs. Empty if that cannot be read."""
        words = self._described().get("command")
        return list(map(str, words)) if isinstance(words, list) else []

    def is_current(self) -> bool:
        """Whether this version wrote it, and no file has been changed since."""
        same = all(file.text == text for file, text in self._files(self.command()))
        return same and self._described().get("version") == _version()

    def missing(self) -> Iterator[str]:
        yield from (f"{file.path} is gone" for file, _ in self._files(self.command()) if file.text is None)
        if settings := self._open_settings():
            unset = (keys for keys, value in self._place.entries if _found(settings, keys) != value)
            yield from (f"{settings.path} does not set {'.'.join(keys)}" for keys in unset)
            if (allowed := self._allowed(settings)) and self._place.folder.name not in allowed:
                yield f"{settings.path} does not have it in {'.'.join(self._place.allow_list)}"

    def connect(self, home: Path) -> None:
        words = launcher(home)
        wanted = list(self._files(words))
        if not self.is_installed and (
            other := next((file for file, text in wanted if file.text not in (None, text)), None)
        ):
            raise ContinuityError(f"{other.path} is another plugin's; move it away and try again")
        described = {"host": self._host.name, "version": _version(), "command": words, "events": self._host.events}
        self._description.text = json.dumps(described | {"tools": self._tools}, indent=2) + "\n"
        for file, text in wanted:
            file.text = text
        # The description goes first and leaves last, so that a run that was cut short can be repeated.
        self._copies = [self._description, *(file for file, _ in wanted)]
        if settings := self._open_settings():
            for keys, value in self._place.entries:
                _found(settings, keys)
                settings.set(keys, value)
            if (allowed := self._allowed(settings)) and self._place.folder.name not in allowed:
                settings.append(self._place.allow_list, self._place.folder.name)

    def disconnect(self) -> None:
        if not self.is_installed:
            return
        self._copies = [*reversed([file for file, _ in self._files(self.command())]), self._description]
        for file in self._copies:
            file.text = None
        if settings := self._open_settings():
            for keys, _ in reversed(self._place.entries):
                if _found(settings, keys) is not None:
                    settings.remove(keys)
            # As the only name it stays, since an empty list would allow every plugin.
            if len(allowed := self._allowed(settings)) > 1 and self._place.folder.name in allowed:
                settings.remove((*self._place.allow_list, allowed.index(self._place.folder.name)))

    def parts(self) -> Iterator[tuple[str, Path, Sequence[ConfigFile]]]:
        yield "the plugin", self._place.folder, self._copies
        if self._settings:
            yield "the plugin's settings", self._settings.path, [self._settings]

    def _files(self, words: list[str]) -> Iterator[tuple[ConfigFile, str]]:
        """Each file of the copy as it is, and the text that it should have."""
        shipped = files_of(package_of(self._host.name)) / "plugin"
        sources = sorted(shipped.iterdir(), key=lambda each: each.name) if shipped.is_dir() else []
        if any(each.name.endswith("js") for each in sources):
            sources.insert(0, files_of("continuity.hosts.install") / _BRIDGE)
        texts = {each.name: each.read_text(encoding="utf-8") for each in sources if each.is_file()}
        launch = Launch(words, command_line([*words, "hook", self._host.name]), self._host.events, _version())
        for name, text in {**texts, **profile_of(self._host.name).plugin_files(launch)}.items():
            yield ConfigFile(Path(os.path.normpath(self._place.folder / name)), MAX_DOCUMENT), text

    def _allowed(self, settings: JsonConfig) -> list[object]:
        return settings.items(self._place.allow_list) if self._place.allow_list else []

    def _described(self) -> dict[str, object]:
        with suppress(ValueError):
            if isinstance(described := parse_json(self._description.text or ""), dict):
                return described
        return {}

    def _open_settings(self) -> JsonConfig | None:
        if path := self._place.settings:
            self._settings = JsonConfig(path, self._blanks.setdefault(str(path), {}))
        return self._settings


def _found(settings: JsonConfig, keys: tuple[str, ...]) -> object:
    """It raises where one of the keys leads through something that is no object."""
    for length in range(1, len(keys)):
        settings.get(keys[:length], dict)
    return settings.get(keys)


def _version() -> str:
    return version("agent-continuity")
