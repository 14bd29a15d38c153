"""A message's content, which every host gives as a string or as a list of typed blocks."""

from typing import Any

from continuity.analysis.text.documents import check_fields
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import unknown

CALLS = ("tool_use", "server_tool_use", "toolCall", "toolUse")
# The tags of what other memory tools put into a prompt, as in `claude-mem-context` and `relevant-memories`.
# A bare `memory` is common in the XML that people paste.
MEMORY_TOOL_TAGS = r"[\w-]{0,40}(?:mem(?:ory)?[-_]context|[-_]memories)"

_ATTACHMENTS = ("image", "document", "audio", "video", "file")
_WORDLESS = (*CALLS, "thinking", "redacted_thinking", "reasoning")


def blocks_of(content: object) -> list[Record]:
    items: list[Any] = content if isinstance(content, list) else [content]
    check_fields(len(items), "blocks in a message")
    if not all(isinstance(item, str | dict) for item in items):
        raise ValueError("the message's content is neither text nor a list of blocks")
    return [{"type": "text", "text": item} if isinstance(item, str) else item for item in items]


def message_blocks(content: object) -> list[Record]:
    """A message of which no block can be read is a fault: the format may have changed."""
    blocks = blocks_of(content)
    if blocks and not any(map(_is_understood, blocks)):
        raise unknown("block type", blocks[0].get("type"))
    return blocks


def block_text(block: Record) -> str:
    """A block's words, or a marker for an attachment that is not kept."""
    kind = str(block.get("type")).removeprefix("input_")
    if isinstance(text := block.get("text"), str) and kind not in _WORDLESS:
        return text
    return f"[{kind} not stored]" if kind in _ATTACHMENTS else ""


def content_text(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(filter(None, map(block_text, blocks_of(content))))


def _is_understood(block: Record) -> bool:
    kind = str(block.get("type"))
    return kind in _WORDLESS or kind.endswith("tool_result") or block.get("text") == "" or bool(block_text(block))
