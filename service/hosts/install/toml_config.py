"""A TOML settings file, edited with its comments and its layout kept."""

import tomllib
from collections.abc import Sequence
from functools import reduce
from operator import getitem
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

    def get_entry(self, *keys: str) -> dict[str, Any] | None:
        """The table that the keys lead to."""
        table: dict[str, Any] = self.values()
        for key in keys:
            if key not in table:
                return None
            if not isinstance(table := table[key], dict):
                raise ContinuityError(f"in {self.path}, {'.'.join(keys)} is not a table; repair it and try again")
        return table

    def set_entry(self, *keys: str, fields: dict[str, Any]) -> None:
        """An entry that is there keeps its other fields."""
        document, known = self.document(), self.get_entry(*keys)
        if known is not None:
            _table(document, keys).update({key: value for key, value in fields.items() if known.get(key) != value})
            self.text = document.as_string()
            return
        if self.text == "":
            self._blanks[_WHOLE_FILE] = ""
        # At the end, a table parts no comment from what it describes. Only an inline group cannot be continued there.
        appended = (self.text or "") + self._block(keys, fields, first=not self.text)
        if _parsed(appended) is None:
            _table(document, keys[:-1])[keys[-1]] = fields
            appended = document.as_string()
        self.text = appended

    def remove_entry(self, *keys: str) -> None:
        text, fields, rest = self.text or "", self.get_entry(*keys) or {}, self.values()
        del _table(rest, keys[:-1])[keys[-1]]
        # tomlkit takes the comments below a table away with it, so the very lines are cut where that means the same.
        cuts = (text.replace(self._block(keys, fields, first), "", 1) for first in (False, True))
        shorter = next((cut for cut in cuts if cut != text and _parsed(cut) == _without_empty(rest)), None)
        if shorter is None:
            document = self.document()
            del _table(document, keys[:-1])[keys[-1]]
            shorter = document.as_string()
        self.text = shorter or self._blanks.pop(_WHOLE_FILE, None)

    def _block(self, keys: Sequence[str], fields: dict[str, Any], first: bool) -> str:
        for key in reversed(keys):
            fields = {key: fields}
        block = ("" if first else "\n") + tomlkit.dumps(fields)
        return block.replace("\n", "\r\n") if "\r\n" in (self.text or "") else block


def _table(document: Any, keys: Sequence[str]) -> Any:
    return reduce(getitem, keys, document)


def _parsed(text: str) -> dict[str, Any] | None:
    """Without empty tables. None if it is not TOML."""
    try:
        return _without_empty(tomllib.loads(text))
    except ValueError:
        return None


def _without_empty(table: dict[str, Any]) -> dict[str, Any]:
    pruned = {key: _without_empty(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in pruned.items() if value != {}}
