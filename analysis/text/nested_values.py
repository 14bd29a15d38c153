"""Walks through JSON, or a model, to the plain values within it."""

from collections.abc import Iterator

from pydantic import BaseModel


def values_in(value: object, *, keys: bool = False) -> Iterator[object]:
    """Every text, number and boolean, in order. `keys` adds a mapping's keys after its values, but no field's name."""
    if isinstance(value, str | int | float):
        yield value
    elif isinstance(value, dict):
        yield from values_in([*value.values(), *(value if keys else ())], keys=keys)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from values_in(item, keys=keys)
    elif isinstance(value, BaseModel):
        yield from values_in([field for _, field in value], keys=keys)


def texts_in(value: object, *, keys: bool = False) -> Iterator[str]:
    return (each for each in values_in(value, keys=keys) if isinstance(each, str))
