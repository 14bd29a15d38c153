"""What a turn says and does, as it comes in from outside."""

from typing import Any

from pydantic import model_validator

from continuity.commands.command import Input
from continuity.commands.fields import Label, Text, ToolAction, ToolInput, ToolOutput
from continuity.events.types import StoredCall, TurnBody


class ToolUse(Input):
    name: Label
    input: ToolInput = None
    output: ToolOutput | None = None
    error: bool = False
    rejected: bool = False
    actions: tuple[ToolAction, ...] | None = None

    @model_validator(mode="before")
    @classmethod
    def _error_as_text(cls, fields: Any) -> Any:
        """Runtimes give `error` as a flag, as null or as the message itself."""
        if not isinstance(fields, dict) or isinstance(error := fields.get("error", False), bool):
            return fields
        output = "\n".join(str(part) for part in (fields.get("output"), error) if part)
        return fields | {"error": bool(error), "output": output or None}


class TurnContent(Input):
    content: Text
    speaker: Label | None = None
    about: Text | None = None
    tools: tuple[ToolUse, ...] = ()
    results_at: tuple[int | None, ...] = ()  # for each tool, when its result arrived

    def body(self) -> TurnBody:
        tools = tuple(StoredCall(**vars(tool)) for tool in self.tools)
        return TurnBody(content=self.content, speaker=self.speaker, about=self.about, tools=tools)

    def result_times(self, turn_at: int, now: int) -> tuple[int | None, ...]:
        """Held to now. A time that is not after the turn's says nothing, and is left out."""
        times = tuple(min(at, now) if at and min(at, now) > turn_at else None for at in self.results_at)
        return times if any(times) else ()
