"""Finds a text that is to be forgotten, however it is cased, composed or wrapped, and puts a marker in its place."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

FORGOTTEN = "[forgotten]"


class Mask:
    def __init__(self, text: str) -> None:
        forms = dict.fromkeys((text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)))
        self._pattern = _any_of([r"\s+".join(map(re.escape, form.split())) for form in forms])
        # JSON spells quotes, backslashes and controls in its own way, so its text is probed for a run without them.
        self._probe = _any_of([re.escape(max(re.split(r'[\s"\\\x00-\x1f]', form), key=len)) for form in forms])

    def may_be_in(self, json: str) -> bool:
        """A quick test that never says no wrongly."""
        return bool(self._probe.search(json))

    def is_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def over(self, value: Any) -> Any:
        """A copy of a text, or of a structure of texts, with every match masked. A model's field names are no text."""
        if isinstance(value, str):
            return FORGOTTEN.join(self._pattern.sub(FORGOTTEN, part) for part in value.split(FORGOTTEN))
        if isinstance(value, BaseModel):
            return value.model_copy(update={name: self.over(field) for name, field in value})
        if isinstance(value, dict):
            return {self.over(key): self.over(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.over, value))
        if type(value) in (int, float) and self.is_in(str(value)):  # a PIN among a tool's arguments
            return self.over(str(value))
        return value


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel):
        yield from texts_in([field for _, field in value])
    elif isinstance(value, dict):
        yield from texts_in([*value.values(), *value])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)
