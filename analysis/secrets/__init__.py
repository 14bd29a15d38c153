"""Takes secrets out of text before it is stored.

Every turn and every tool result passes through here, and nearly all hold no secret. So each rule has a hint, a plain
substring that is far cheaper to look for than a pattern, and a pattern is compiled only once its hint has been seen.
Repeats are bounded or possessive, which keeps the time linear.
"""

from continuity.analysis.secrets.items import scrub_item
from continuity.analysis.secrets.redaction import cut, scrub, scrub_and_cut, scrub_tool_text
from continuity.analysis.secrets.tool_input import is_secret_field, scrub_tool_input
from continuity.analysis.secrets.values import REDACTED

__all__ = [
    "REDACTED",
    "cut",
    "is_secret_field",
    "scrub",
    "scrub_and_cut",
    "scrub_item",
    "scrub_tool_input",
    "scrub_tool_text",
]
