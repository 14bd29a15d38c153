"""Scrubs a runtime's item, and leaves it fit to send to the model's provider again."""

import re
from typing import Any

from continuity.analysis.secrets.redaction import redact, scrub, scrub_tool_text
from continuity.analysis.secrets.tool_input import is_secret_field, scrub_fields
from continuity.analysis.text.embedded_json import changed_within, container_in
from continuity.analysis.text.patterns import lazy_pattern

# Sealed reasoning and media are random to a scrubber, which would now and then see a key in them and ruin them.
_SEALED_FIELD = lazy_pattern(r"encrypted_?(?:content|index)|(?:thought_?)?signature|(?:file_?)?data|result", re.I)
_SEALED = lazy_pattern(r"[\w+/=-]{256,}+", re.ASCII)
_DATA_URL = lazy_pattern(r"data:[\w.+/;=-]{1,100}base64,[\w+/=-]*+", re.ASCII)


def scrub_item(item: Any, *, prose: bool = False) -> Any:
    """In `prose`, as in a turn's content, a `<private>` that is never closed hides the rest of its text."""

    def scrub_text(name: str, text: str) -> str:
        if _DATA_URL.fullmatch(text) or (_SEALED_FIELD.fullmatch(name) and _SEALED.fullmatch(text)):
            return text
        if is_secret_field(name, text):
            return redact(text, [(0, len(text))], 0, len(text))
        text = changed_within(text, lambda value: scrub_fields(value, scrub_text)) or text
        scrubbed = scrub(text) if prose else scrub_tool_text(text)
        breaks_json = scrubbed != text and container_in(text) is not None and container_in(scrubbed) is None
        return text if breaks_json else scrubbed

    return scrub_fields(item, scrub_text)
