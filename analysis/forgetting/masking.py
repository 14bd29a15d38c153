"""Finds what is to be forgotten in a text or in a structure of texts, and puts a marker in its place."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel

from continuity.analysis.forgetting.spellings import any_spelling, any_spelling_within_json
from continuity.analysis.text.embedded_json import changed_within

FORGOTTEN = "[forgotten]"


class Mask(ABC):
    marker: ClassVar[str]

    @abstractmethod
    def may_be_in(self, json: str) -> bool:
        """A quick test that never says no wrongly."""

    @abstractmethod
    def over_text(self, text: str) -> str: ...

    def is_in(self, text: str) -> bool:
        return self.over_text(text) != text

    def over(self, value: Any) -> Any:
        """A copy of a text, or of a structure of texts, with every match masked. A model's field names are no text."""
        if isinstance(value, str):
            return self.over_text(value)
        if isinstance(value, BaseModel):
            fields = {name: self.over_item(field) if name == "item" else self.over(field) for name, field in value}
            return value.model_copy(update=fields)
        if isinstance(value, dict):
            return {self.over(key): self.over(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.over, value))
        if type(value) in (int, float) and self.is_in(str(value)):  # a PIN among a tool's arguments
            return self.over(str(value))
        return value

    def over_item(self, item: Any) -> Any:
        """The same for a runtime's item, in which a text that is JSON stays JSON unless the match spans its syntax."""
        if isinstance(item, dict):
            return {self.over(key): self.over_item(each) for key, each in item.items()}
        if isinstance(item, list):
            return [self.over_item(each) for each in item]
        if isinstance(item, str) and self.is_in(item):
            item = changed_within(item, self.over_item) or item
        return self.over(item)


class TextMask(Mask):
    marker = FORGOTTEN

    def __init__(self, text: str) -> None:
        self._pattern = any_spelling(text)
        self._probe = any_spelling_within_json(text)

    def may_be_in(self, json: str) -> bool:
        return bool(self._probe.search(json))

    def over_text(self, text: str) -> str:
        return FORGOTTEN.join(self._pattern.sub(FORGOTTEN, part) for part in text.split(FORGOTTEN))
