"""Changes a text that is itself JSON, such as a call's arguments, so that it is still JSON afterwards."""

import json
from collections.abc import Callable
from typing import Any

from continuity.analysis.text.cleaning import clean


def container_in(text: str) -> Any:
    """The object or array that the whole text spells, else None."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


def changed_within(text: str, change: Callable[[Any], Any]) -> str | None:
    """None where the text is no JSON, or its values need no change."""
    if (value := container_in(text)) is None:
        return None
    try:
        changed = change(value)
        return None if changed == value else clean(json.dumps(changed, ensure_ascii=False))
    except RecursionError:
        return None
