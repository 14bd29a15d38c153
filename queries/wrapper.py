"""The tag around stored text that is given to an agent, which that text cannot break out of."""

# The hook before an edit imports this, so it does without pydantic, pathlib and typing.
import re
from html import escape

from continuity.analysis.text.cleaning import one_line, printable
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.tokens import clip

_TAG = "continuity-record"
OPENING_TAG, CLOSING_TAG = f"<{_TAG}>", f"</{_TAG}>"
_OWN_TAG = lazy_pattern(rf"<(?=\s*/?\s*{_TAG})", re.IGNORECASE)


def wrapped(*lines: str, **attributes: str | None) -> str:
    """The lines inside a tag that shows them to be a record. An import knows it, and does not store them again."""
    pairs = "".join(
        f' {name.replace("_", "-")}="{escape(printable(clip(one_line(value), 20)))}"'
        for name, value in attributes.items()
        if value
    )
    return "\n".join((f"<{_TAG}{pairs}>", inert("\n".join(lines)), CLOSING_TAG))


def inert(text: str) -> str:
    """Text that neither a terminal nor the wrapper takes for its own. Measure a budget after this."""
    return _OWN_TAG.sub("&lt;", printable(text))
