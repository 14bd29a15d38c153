"""A TOML settings file, edited with its comments and its layout kept."""

import tomllib
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from continuity.analysis.text.documents import MAX_SETTINGS, LimitError, check_toml, exhaustion_as_limit
from continuity.events.errors import ContinuityError
from continuity.hosts.install.config_file import ConfigFile

_WHOLE_FILE = "file"


class TomlConfig(ConfigFile):
    """`blanks` says whether the file was there but empty before the first table went in."""

    def __init__(self, path: Path, blanks: dict[str, str]) -> None:
        super().__init__(path, MAX_SETTINGS)
        self._blanks = blanks
        try:
            check_toml(self.text or "")
            with exhaustion_as_limit():
                self.document()
        except LimitError as error:
            raise self._refusal(error) from None
        except TOMLKitError as error:
            raise ContinuityError(f"{path} is not valid TOML ({error}); repair it and try again") from None

    def document(self) -> Any:
        return tomlkit.parse(self.text or "")

    def values(self) -> Any:
        return self.document().unwrap()

    def get_entry(self, group: str, name: str) -> dict[str, Any] | None:
        tables = self.values().get(group, {})
        if not isinstance(tables, dict) or not isinstance(tables.get(name, {}), dict):
            raise ContinuityError(f"in {self.path}, {group}.{name} is not a table; repair it and try again")
        return tables.get(name)

    def set_entry(self, group: str, name: str, fields: dict[str, Any]) -> None:
        """An entry that is there keeps its other fields."""
        document, known = self.document(), self.get_entry(group, name)
        if known is not None:
            document[group][name].update({key: value for key, value in fields.items() if known.get(key) != value})
            self.text = document.as_string()
            return
        if self.text == "":
            self._blanks[_WHOLE_FILE] = ""
        # At the end, a table parts no comment from what it describes. Only an inline group cannot be continued there.
        appended = (self.text or "") + self._block(group, name, fields, first=not self.text)
        if _parsed(appended) is None:
            document[group][name] = fields
            appended = document.as_string()
        self.text = appended

    def remove_entry(self, group: str, name: str) -> None:
        text, document, fields = self.text or "", self.document(), self.get_entry(group, name) or {}
        del document[group][name]
        self.text = document.as_string()
        # tomlkit takes the comments below a table away with it, so the very lines are cut where that means the same.
        for first in (False, True):
            cut = text.replace(self._block(group, name, fields, first), "", 1)
            if _parsed(cut) == _parsed(self.text):
                self.text = cut
                break
        self.text = self.text or self._blanks.pop(_WHOLE_FILE, None)

    def _block(self, group: str, name: str, fields: dict[str, Any], first: bool) -> str:
        block = ("" if first else "\n") + tomlkit.dumps({group: {name: fields}})
        return block.replace("\n", "\r\n") if "\r\n" in (self.text or "") else block


def _parsed(text: str) -> dict[str, Any] | None:
    """Without empty groups, which mean nothing. None if it is not TOML."""
    try:
        return {key: value for key, value in tomllib.loads(text).items() if value != {}}
    except ValueError:
        return None
