"""What an MCP tool hands back: a result's text for the agent, and the result itself as structured content."""

import json
from typing import Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from continuity.analysis.text.tokens import clip, count_tokens
from continuity.queries.wording import CLOSING_TAG, OPENING_TAG, inert

# Claude Code gives the agent the structured content in place of the text, and warns of a result over 10,000 tokens.
_MOST_TOKENS = 9_000
_PART_TOKENS = (60, 12)
_QUOTED = ("content", "text", "tools")


def tool_result(text: str, result: BaseModel) -> CallToolResult:
    """The parts that the text has quoted already are cut short, and left out if even that is too long."""
    # Stored text stands in the other fields too, so they go between two of their own that open and close a wrapper.
    others = _inert(result.model_dump(mode="json", exclude={"text"}))
    fields = {"text": text, "record_start": OPENING_TAG, **others, "record_end": CLOSING_TAG}
    bare: dict[str, Any] = {name: [] if isinstance(value, list) else value for name, value in fields.items()}
    shorter = (_shortened(fields, tokens) | {"text": text} for tokens in _PART_TOKENS)
    structured = next((each for each in shorter if _size(each) <= _MOST_TOKENS), bare)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=structured)


def _inert(value: Any) -> Any:
    if isinstance(value, dict):
        return {inert(name): _inert(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_inert, value))
    return inert(value) if isinstance(value, str) else value


def _shortened(fields: dict[str, Any], tokens: int) -> dict[str, Any]:
    def shorten(value: Any, quoted: bool) -> Any:
        if isinstance(value, dict):
            return {name: shorten(each, quoted or name in _QUOTED) for name, each in value.items()}
        if isinstance(value, list):
            return [shorten(each, quoted) for each in value]
        return clip(value, tokens) if quoted and isinstance(value, str) else value

    return {name: shorten(value, False) for name, value in fields.items()}


def _size(fields: dict[str, Any]) -> int:
    return count_tokens(json.dumps(fields, ensure_ascii=False))
