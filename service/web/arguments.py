"""A request's fields, taken from the signature of the method that it calls, so that the two cannot drift apart."""

import inspect
from collections.abc import Callable, Sequence
from types import GenericAlias
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from continuity.analysis.text.documents import check_fields
from continuity.api.continuity import Continuity
from continuity.events.times import Timestamp
from continuity.queries.context import Context
from continuity.queries.files.why import Why
from continuity.queries.recall import Recall
from continuity.queries.scope import AsOf

Carrier = Literal["body", "query"]

# The class names these types without importing them, to start quickly. A client names a project by its key.
_NAMED_IN_QUOTES = {"Context": Context, "Recall": Recall, "Why": Why, "Project": str}
_PYTHON_ONLY = ("self", "progress")
_MOST = 2**31  # a count that SQLite and NumPy both take

Count = Annotated[int, Field(ge=0, lt=_MOST)]
Moment = int | str  # in a query string it stays text, which the class reads

# Otherwise each of a million wrong items would be kept as a fault of its own.
_TO_FIRST_FAULT = Field(fail_fast=True)
Vector = Annotated[list[float], _TO_FIRST_FAULT]

# JSON has no datetimes, and its integers have no bound.
_IN_EITHER: dict[object, object] = {int: Count, int | None: Count | None, Sequence[str] | None: list[str] | None}
_SPELLINGS: dict[Carrier, dict[object, object]] = {
    "body": _IN_EITHER | {AsOf: int | str | None, Timestamp | None: str | float | None},
    "query": _IN_EITHER | {AsOf: Moment | None, Timestamp | None: str | None},
}

# For the fields whose type says too little of what they take.
_EXAMPLES: dict[str, list[Any]] = {
    "session_id": ["s1"],
    "session_key": ["agent:main"],
    "turn_id": ["message-17"],
    "project": ["default"],
    "markdown": ["# Title\n\n## DECISIONS\nWhat was decided, and why."],
    "name": ["security"],
    "mark": ["t3"],
    **{name: ["2026-05-19T09:12:00Z"] for name in ("timestamp", "since", "until")},
    **{name: [3, "2026-05-19T09:12:00Z"] for name in ("as_of", "a", "b")},
}


class _Fields(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _not_too_many(cls, fields: object) -> object:
        if isinstance(fields, dict):
            check_fields(len(fields), "fields")
        return fields


class Tool(_Fields, extra="forbid", strict=True):
    name: str
    id: str | None = None
    input: Any = None
    output: Any = None
    error: bool | str | None = False


def signature_of(method: Callable[..., object]) -> inspect.Signature:
    return inspect.signature(method, eval_str=True, locals=_NAMED_IN_QUOTES)


def arguments_of(method: Callable[..., object], carrier: Carrier, **extra: Any) -> type[BaseModel]:
    """`extra` adds or replaces fields, each as its type and its default."""
    fields: dict[str, Any] = {
        name: (_field_type(parameter, carrier), _field(parameter))
        for name, parameter in signature_of(method).parameters.items()
        if name not in _PYTHON_ONLY
    }
    return create_model(
        method.__name__.title().replace("_", "") + "Request",
        __base__=_Fields,
        __config__=ConfigDict(extra="forbid", strict=carrier == "body"),
        **(fields | extra),
    )


def _field_type(parameter: inspect.Parameter, carrier: Carrier) -> object:
    # The class takes tools and turns as plain mappings, which would tell a client's generated types nothing.
    if parameter.name == "tools":
        return Annotated[list[Tool], _TO_FIRST_FAULT]
    if parameter.name == "turns":
        # It lacks `owner`, so it cannot share the name of that route's own schema.
        turn = create_model("BatchedTurnRequest", __base__=arguments_of(Continuity.record_turn, carrier))
        return Annotated[GenericAlias(list, turn), _TO_FIRST_FAULT]
    if parameter.annotation == Sequence[float] | None:
        return Vector | None
    return _SPELLINGS[carrier].get(parameter.annotation, parameter.annotation)


def _field(parameter: inspect.Parameter) -> object:
    default = ... if parameter.default is parameter.empty else parameter.default
    return Field(default, examples=_EXAMPLES.get(parameter.name))
