"""Install and uninstall: a host's files change together, or not at all if one of them cannot be read."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from continuity.events.backends.sqlite_file import ForeignFileError
from continuity.hosts.install.config_file import ConfigFile
from continuity.hosts.install.entries import Blanks, Place, Wiring
from continuity.hosts.install.plugin_copy import PluginCopy, Tools
from continuity.hosts.install.toml_config import TomlConfig
from continuity.projections.disk.atomic import starts_with, write_atomically
from continuity.settings_file import FILE_NAME, setting_name, split_commas
from continuity.sources.hosts.profile import SettingsFiles

_RECEIPT = "installed.json"


class FileChange(NamedTuple):
    what: str
    path: Path


class InstallRecord(BaseModel):
    """What an uninstall and `doctor` cannot see in the hosts' files. It holds none of the hosts' settings."""

    blanks: Blanks = {}
    folders: list[str] = []  # those that an install made
    projects: dict[str, str] = {}  # those with an install of their own, by its hooks' file

    @classmethod
    def read(cls, home: Path) -> Self:
        try:
            return cls.model_validate(json.loads((home / _RECEIPT).read_bytes()))
        except (OSError, ValueError):
            return cls()

    @staticmethod
    def is_in(home: Path) -> bool:
        return starts_with(home / _RECEIPT, rb'$|\{\s*"blanks":')

    def project_folders(self) -> list[Path]:
        return [folder for folder in map(Path, sorted(set(self.projects.values()))) if folder.is_dir()]

    def write(self, home: Path) -> None:
        kept = self.model_dump() | {"blanks": {path: found for path, found in self.blanks.items() if found}}
        if (home / _RECEIPT).exists() and not self.is_in(home):
            raise ForeignFileError(home / _RECEIPT)
        write_atomically(home / _RECEIPT, json.dumps(kept, indent=2).encode())


class Installer:
    def __init__(self, home: Path, *, dry_run: bool, list_tools: Callable[[], Tools] = tuple) -> None:
        self._home = home
        self._dry_run = dry_run
        self._list_tools = list_tools

    def install(self, place: Place) -> list[FileChange]:
        receipt = InstallRecord.read(self._home)
        connection = _connection(place, receipt.blanks, self._list_tools)
        connection.connect(self._home)
        changes, files = _changed(connection)
        if files and not self._dry_run:
            receipt.folders += sorted(
                {str(each) for file in files for each in file.path.parents if not each.exists()} - {*receipt.folders}
            )
            if place.project and isinstance(place.files, SettingsFiles):
                receipt.projects[str(place.files.hooks)] = str(place.project)
            receipt.write(self._home)
            for file in files:
                file.save()
        return changes

    def uninstall(self, place: Place) -> list[FileChange]:
        receipt = InstallRecord.read(self._home)
        connection = _connection(place, receipt.blanks, tuple)
        connection.disconnect()
        changes, files = _changed(connection)
        if files and not self._dry_run:
            for file in files:
                file.save()
            paths = [file.path for _, _, each in connection.parts() for file in each]
            for path in paths:
                receipt.blanks.pop(str(path), None)
                receipt.projects.pop(str(path), None)
            made = {str(each) for path in paths for each in path.parents} & {*receipt.folders}
            for folder in sorted(made, reverse=True):
                receipt.folders.remove(folder)
                with suppress(OSError):  # the host has put files of its own there since
                    Path(folder).rmdir()
            if InstallRecord.is_in(self._home):
                receipt.write(self._home)
        return changes

    def exclude(self, entry: str) -> list[FileChange]:
        settings = TomlConfig(self._home / FILE_NAME, {})
        document = settings.document()
        key = next((key for key in document if setting_name(key) == "excluded_projects"), None)
        if key and isinstance(document[key], str):
            document[key] = split_commas(document[key])
        if not key:
            document["excluded_projects"] = [entry]
        elif entry in document[key]:
            return []
        else:
            document[key].append(entry)
        settings.text = document.as_string()
        if not self._dry_run:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            settings.save()
        return [FileChange(f"the exclusion of {entry}", settings.path)]


def _connection(place: Place, blanks: Blanks, list_tools: Callable[[], Tools]) -> Wiring | PluginCopy:
    if isinstance(place.files, SettingsFiles):
        return Wiring(place.host, place.files, blanks)
    return PluginCopy(place.host, place.files, blanks, list_tools())


def _changed(connection: Wiring | PluginCopy) -> tuple[list[FileChange], list[ConfigFile]]:
    changes, changed = [], []
    for what, path, files in connection.parts():
        if own := [file for file in files if file.changed]:
            changes.append(FileChange(what, path))
            changed += own
    for file in changed:
        file.require_writable()
    return changes, changed
