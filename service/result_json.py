"""A result as the JSON that the doors send."""

import json

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python


def result_json(result: object, indent: int | None = None) -> bytes:
    try:
        return to_json(result, indent=indent, by_alias=True)
    except PydanticSerializationError:  # an item may hold half of a surrogate pair, which only an escape can spell
        return json.dumps(result, indent=indent, default=_plain).encode()


def _plain(value: object) -> object:
    return vars(value) if isinstance(value, BaseModel) else to_jsonable_python(value)
