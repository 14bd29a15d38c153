"""Install and uninstall: a host's files change together, or not at all if one of them cannot be read."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from continuity.events.sqlite_file import ForeignFileError
from continuity.hosts.install.config_file import ConfigFile
from continuity.hosts.install.entries import SERVER_NAME, Blanks, Place, Wiring
from continuity.hosts.install.toml_config import TomlConfig
from continuity.projections.disk.atomic import starts_with, write_atomically
from continuity.settings_file import FILE_NAME, setting_name, split_commas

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
    def __init__(self, home: Path, *, dry_run: bool) -> None:
        self._home = home
        self._dry_run = dry_run

    def install(self, place: Place) -> list[FileChange]:
        receipt = InstallRecord.read(self._home)
        wiring = Wiring(place, receipt.blanks)
        wiring.connect(self._home)
        changed = _changed_files(wiring)
        if changed and not self._dry_run:
            if not place.files.hooks.parent.exists():
                receipt.folders.append(str(place.files.hooks.parent))
            if place.project:
                receipt.projects[str(place.files.hooks)] = str(place.project)
            receipt.write(self._home)
            for file in changed.values():
                file.save()
        return [FileChange(what, file.path) for what, file in changed.items()]

    def uninstall(self, place: Place) -> list[FileChange]:
        receipt = InstallRecord.read(self._home)
        wiring = Wiring(place, receipt.blanks)
        wiring.disconnect()
        changed = _changed_files(wiring)
        if changed and not self._dry_run:
            for file in changed.values():
                file.save()
            for path in (place.files.hooks, place.files.servers):
                del receipt.blanks[str(path)]
            receipt.projects.pop(str(place.files.hooks), None)
            if str(place.files.hooks.parent) in receipt.folders:
                receipt.folders.remove(str(place.files.hooks.parent))
                with suppress(OSError):  # the host has put files of its own there since
                    place.files.hooks.parent.rmdir()
            if InstallRecord.is_in(self._home):
                receipt.write(self._home)
        return [FileChange(what, file.path) for what, file in changed.items()]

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


def _changed_files(wiring: Wiring) -> dict[str, ConfigFile]:
    files: dict[str, ConfigFile] = {"the hooks": wiring.hooks, f"the MCP server `{SERVER_NAME}`": wiring.servers}
    if wiring.trust and wiring.trust.config is not wiring.servers:
        files["the trust entries"] = wiring.trust.config
    changed = {what: file for what, file in files.items() if file.changed}
    for file in changed.values():
        file.require_writable()
    return changed
