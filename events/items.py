"""A runtime's item, which is any JSON, in a form that every part of the log can hold.

JSON allows half of a surrogate pair and integers of any size, and the log's encoder does not. Each is spelt as text
behind a character that Unicode sets aside for such use. All else stays as it is, so that an erasure finds it.
"""

import math
import re
from typing import Any

MAX_DEPTH = 100

_ESCAPE = "\ufdd0"
_UNFIT = re.compile(f"[\ud800-\udfff{_ESCAPE}]")
_ESCAPED = re.compile(f"{_ESCAPE}(d[89a-f][0-9a-f]{{2}}|fdd0)")
_INTEGER = re.compile(f"{_ESCAPE}i(-?[0-9]{{1,4300}})")


def stored_item(value: object, depth: int = 0) -> Any:
    """Raises ValueError for what is not JSON."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(value, str):
        return _UNFIT.sub(lambda unfit: f"{_ESCAPE}{ord(unfit[0]):04x}", value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else f"{_ESCAPE}i{value}"
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, list | tuple):
        return [stored_item(each, depth + 1) for each in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {stored_item(key): stored_item(each, depth + 1) for key, each in value.items()}
    unfit = {float: "NaN or infinity", dict: "a key that is not text"}.get(type(value), f"a {type(value).__name__}")
    raise ValueError(f"it must be JSON, and holds {unfit}")


def given_item(stored: Any) -> Any:
    if isinstance(stored, str):
        if integer := _INTEGER.fullmatch(stored):
            return int(integer[1])
        return _ESCAPED.sub(lambda escaped: chr(int(escaped[1], 16)), stored)
    if isinstance(stored, list):
        return [given_item(each) for each in stored]
    if isinstance(stored, dict):
        return {given_item(key): given_item(each) for key, each in stored.items()}
    return stored
