"""OpenClaw offers most tools through one, `tool_call`. These give the call and the result of the tool behind it."""

from continuity.sources.parsing.blocks import content_text
from continuity.sources.parsing.json_lines import Record, parsed_if_json
from continuity.sources.reader import fields_of, text_of

_WRAPPER = "tool_call"


def unwrapped_call(name: str, arguments: object) -> tuple[str, object]:
    """The tool is given by its name, or by an id such as `openclaw:<plugin>:<name>`."""
    fields = fields_of(arguments)
    if name == _WRAPPER and (tool := text_of(fields.get("id"))):
        return tool.rpartition(":")[2] or tool, fields.get("args", {})
    return name, arguments


def unwrapped_output(message: Record, output: str) -> str:
    if message.get("toolName") != _WRAPPER:
        return output
    content = fields_of(fields_of(parsed_if_json(output)).get("result")).get("content")
    is_blocks = isinstance(content, list) and all(isinstance(block, dict) for block in content)
    return (is_blocks and content_text(content)) or output
