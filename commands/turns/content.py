"""What a turn says and does, as it comes in from outside."""

from typing import Any

from pydantic import ValidationInfo, field_validator, model_validator

from continuity.analysis.secrets import REDACTED
from continuity.commands.command import Input
from continuity.commands.fields import Key, Label, Text, ToolAction, ToolInput, ToolOutput, as_text, checked_item
from continuity.events.types import StoredCall, TurnBody


class ToolUse(Input):
    name: Label
    input: ToolInput = None
    output: ToolOutput | None = None
    error: bool = False
    rejected: bool = False
    actions: tuple[ToolAction, ...] | None = None
    id: Key | None = None

    @model_validator(mode="before")
    @classmethod
    def _error_as_text(cls, fields: Any) -> Any:
        """Runtimes give `error` as a flag, as null or as the message itself."""
        if not isinstance(fields, dict) or isinstance(error := fields.get("error", False), bool):
            return fields
        output = "\n".join(as_text(part) for part in (fields.get("output"), error) if part)
        return fields | {"error": bool(error), "output": output or None}


class TurnContent(Input):
    content: Text
    speaker: Label | None = None
    about: Text | None = None
    tools: tuple[ToolUse, ...] = ()
    results_at: tuple[int | None, ...] = ()  # for each tool, when its result arrived
    item: Any = None

    @field_validator("item")
    @classmethod
    def _checked(cls, item: Any, others: ValidationInfo) -> Any:
        """What the content hides as private, the item must hide too."""
        return None if item is None else checked_item(item, prose=REDACTED in others.data.get("content", ""))

    def body(self) -> TurnBody:
        tools = tuple(StoredCall(**vars(tool)) for tool in self.tools)
        return TurnBody(content=self.content, speaker=self.speaker, about=self.about, tools=tools, item=self.item)

    def result_times(self, turn_at: int, now: int) -> tuple[int | None, ...]:
        """Held to now. A time that is not after the turn's says nothing, and is left out."""
        times = tuple(min(at, now) if at and min(at, now) > turn_at else None for at in self.results_at)
        return times if any(times) else ()
