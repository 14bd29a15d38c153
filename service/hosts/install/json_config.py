"""A host's JSON settings, to which entries are added so that taking them out leaves no trace."""

import json
from pathlib import Path
from typing import Any

from continuity.analysis.text.documents import MAX_DOCUMENT, LimitError, parse_json
from continuity.events.errors import ContinuityError
from continuity.hosts.install import json_edits
from continuity.hosts.install.config_file import ConfigFile
from continuity.hosts.install.json_edits import Pointer

_WHOLE_FILE = "file"


class JsonConfig(ConfigFile):
    """`blanks` holds what was there but empty before the first entry went in, since only that must outlive the last."""

    def __init__(self, path: Path, blanks: dict[str, str]) -> None:
        super().__init__(path, MAX_DOCUMENT)
        self._blanks = blanks
        try:
            self.get((), dict)
        except LimitError as error:
            raise self._refusal(error) from None
        except ValueError as error:
            raise ContinuityError(f"{path} is not valid JSON ({error}); repair it and try again") from None

    def get(self, pointer: Pointer, kind: type = object) -> Any:
        """None where there is nothing."""
        value: Any = parse_json(self.text) if self.text and self.text.strip() else {}
        for name in pointer:
            if isinstance(value, dict) and name not in value:
                return None
            value = value[name]
        if not isinstance(value, kind):
            place = ".".join(map(str, pointer)) or "the top level"
            wanted = "a list" if kind is list else "an object"
            raise ContinuityError(f"in {self.path}, {place} is not {wanted}; repair it and try again")
        return value

    def items(self, pointer: Pointer) -> list[Any]:
        """The list in an object, or an empty one where there is nothing."""
        self.get(pointer[:-1], dict)
        return self.get(pointer, list) or []

    def set(self, pointer: Pointer, value: object) -> None:
        if self.get(pointer) is None:
            self._add(pointer[:-1], str(pointer[-1]), value)
        elif self.get(pointer) != value:
            self.text = json_edits.rewrite(self.text or "", pointer, json.dumps(value))

    def append(self, pointer: Pointer, value: object) -> None:
        if self.get(pointer, list) is None:
            self.set(pointer, [value])
        else:
            self._add(pointer, None, value)

    def remove(self, pointer: Pointer) -> None:
        """Also removes each container that this leaves empty, up to the file itself."""
        self.text = json_edits.remove(self.text or "", pointer)
        parent = pointer[:-1]
        if self.get(parent):
            return
        if (blank := self._blanks.pop(json.dumps(parent), None)) is not None:
            self.text = json_edits.rewrite(self.text, parent, blank)
        elif parent:
            self.remove(parent)
        else:
            self.text = self._blanks.pop(_WHOLE_FILE, None)

    def get_entry(self, group: str, name: str) -> dict[str, Any] | None:
        self.get((group,), dict)
        entry: dict[str, Any] | None = self.get((group, name), dict)
        return entry

    def set_entry(self, group: str, name: str, fields: dict[str, Any]) -> None:
        """An entry that is there keeps its other fields."""
        if self.get_entry(group, name) is None:
            self.set((group, name), fields)
        else:
            for key, value in fields.items():
                self.set((group, name, key), value)

    def remove_entry(self, group: str, name: str) -> None:
        self.remove((group, name))

    def values(self) -> Any:
        return self.get(())

    def _add(self, pointer: Pointer, key: str | None, value: object) -> None:
        container = self.get(pointer, list if key is None else dict)
        if container is None:
            self.set(pointer, {key: value})
            return
        if not (self.text and self.text.strip()):
            if self.text is not None:
                self._blanks[_WHOLE_FILE] = self.text
            self.text = "{}\n"
        elif not container:
            self._blanks[json.dumps(pointer)] = json_edits.literal(self.text, pointer)
        self.text = json_edits.insert(self.text, pointer, key, value)
