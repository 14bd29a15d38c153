"""Reads and parses a document whole, within limits on its bytes and on the values that they would become."""

# Every hook imports this, so it does without pathlib and typing.
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import IO, Any

# In bytes.
MAX_DOCUMENT = 128 << 20
MAX_NOTE = 32 << 20
MAX_SETTINGS = 1 << 20

# Three bytes of JSON can take seventy in memory, so bytes alone bound too little. These come to about 600 MB.
MAX_VALUES = 4_000_000
NUMBER = 1 / 4  # of a value, as it takes that much less memory; vectors are the one good reason to hold millions
# Validation keeps a fault of about a kilobyte for each field that it refuses.
MAX_FIELDS = 100_000
MAX_DEPTH = 100  # of YAML and of a TOML key; JSON's parsers have their own

# The closing quote is optional, or a string that never ends would be scanned again from each quote in it.
_JSON_STRING = r'(?s)"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_TOML_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""


class LimitError(ValueError):
    """The input is past a limit, which the message names."""


def read_whole(stream: "IO[bytes]", limit: int) -> bytes:
    data = stream.read(limit + 1)
    check_size(len(data), limit)
    return data


def read_file(path: "Path | str", limit: int) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123
        return read_whole(file, limit)


@contextmanager
def exhaustion_as_limit() -> Iterator[None]:
    """For work on outside values. One that could just be parsed may be too much to print, compare or copy."""
    try:
        yield
    except (RecursionError, MemoryError) as error:
        raise limit_met(error) from None


def limit_met(error: RecursionError | MemoryError) -> LimitError:
    if isinstance(error, RecursionError):
        return LimitError("nested too deeply, past the limit of Python's stack")
    return LimitError("too large for the limit on this process's memory")


def parse_json(text: str, *, strict: bool = True) -> "Any":
    """Raises JSONDecodeError or LimitError."""
    with exhaustion_as_limit():
        check_json(text)
        try:
            return json.loads(text, strict=strict)
        except json.JSONDecodeError:
            raise
        except ValueError:
            raise LimitError(f"a number is over the limit of {sys.get_int_max_str_digits():,} digits") from None


def check_json(text: str) -> None:
    """Count the values without building them."""
    if len(text) > MAX_VALUES:
        outline, strings = re.subn(_JSON_STRING, "", text, count=MAX_VALUES + 1)
        numbers = max(0, outline.count(",") + outline.count(":") - strings)
        check_values(strings + outline.count("[") + outline.count("{") + numbers * NUMBER)


def count_values(parsed: object) -> float:
    count, waiting = 0.0, [parsed]
    while waiting:
        value = waiting.pop()
        count += NUMBER if isinstance(value, (int, float)) else 1
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            count += len(value)
            waiting += value.values()
    return count


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"over the limit of {limit >> 20} MB")


def check_values(count: float) -> None:
    if count > MAX_VALUES:
        raise LimitError(f"over the limit of {MAX_VALUES:,} values")


def check_fields(count: int, what: str) -> None:
    if count > MAX_FIELDS:
        raise LimitError(f"over the limit of {MAX_FIELDS:,} {what}")


def check_toml(text: str) -> None:
    """A dotted key takes memory by the square of its parts."""
    if re.search(f"(?:{_TOML_KEY_PART}){{{MAX_DEPTH}}}", text):
        raise LimitError(f"a key is over the limit of {MAX_DEPTH} parts")
