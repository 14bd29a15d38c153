"""The boundary: each kind of outside value, cleaned, scrubbed and bounded once, before anything is hashed or stored."""

from datetime import tzinfo
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, ValidationError

from continuity.analysis.models.packing import packed_vector
from continuity.analysis.secrets import REDACTED, scrub, scrub_and_cut, scrub_tool_input
from continuity.analysis.text.cleaning import clean, without_colours
from continuity.events.errors import ContinuityError
from continuity.events.times import read_time, to_milliseconds
from continuity.events.types import Action

# In characters.
MAX_TEXT = 2_000_000
MAX_KEY = 1_000
MAX_LABEL = 1_000
MAX_PHRASE = 20_000
MAX_RULE = 2_000
MAX_TOOL_OUTPUT = 4_000
MAX_TOOL_ARGUMENT = 2_000

MAX_TOOL_DEPTH = 12
MAX_TOOL_ITEMS = 200


def _string(value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text, got {type(value).__name__}")
    if len(value) > limit:
        raise ValueError(f"{len(value):,} characters is over the limit of {limit:,}")
    return clean(value)


def _key(value: object, limit: int = MAX_KEY) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    key = _string(value, limit)
    if not key.strip():
        raise ValueError("must not be empty")
    return key


def _rule(value: object) -> str:
    text = scrub(_string(value, MAX_RULE)).strip()
    if not any(map(str.isalnum, text.replace(REDACTED, ""))):
        raise ValueError("a rule must not be empty, or all secret; say it in words")
    return text


def _time(value: object) -> int:
    try:
        return to_milliseconds(value)
    except ContinuityError as error:
        raise ValueError(str(error)) from None


def _tool_output(value: object) -> str:
    text = without_colours(clean(value if isinstance(value, str) else str(value)))
    return scrub_and_cut(text, MAX_TOOL_OUTPUT, from_tool=True)


def _tool_input(value: object) -> Any:
    return scrub_tool_input(_bounded_json(value), limit=MAX_TOOL_ARGUMENT)


def _action(value: object) -> Action:
    """Only a reader gives actions, so a caller's JSON is refused."""
    if not isinstance(value, Action):
        raise ValueError("a tool call has name, input, output, error and rejected")
    output = value.output and without_colours(value.output)
    plan = value.plan and value.plan[:MAX_TOOL_ITEMS]
    plain = value.model_copy(update={"output": output, "plan": plan, "files": value.files[:MAX_TOOL_ITEMS]})
    return Action.model_validate(_tool_input(plain.model_dump(exclude_defaults=True)))


def _bounded_json(value: object, depth: int = 0) -> Any:
    if isinstance(value, str):
        return clean(value)
    if value is None or isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    if depth >= MAX_TOOL_DEPTH:
        return "[cut: nested too deeply]"
    if isinstance(value, dict):
        kept = list(value.items())[:MAX_TOOL_ITEMS]
        fields = {clean(str(key)): _bounded_json(item, depth + 1) for key, item in kept}
        return fields | ({"[cut]": f"{len(value) - len(kept)} more fields"} if len(value) > len(kept) else {})
    if isinstance(value, list | tuple):
        items = [_bounded_json(item, depth + 1) for item in value[:MAX_TOOL_ITEMS]]
        return items + ([f"[cut: {len(value) - len(items)} more items]"] if len(value) > len(items) else [])
    return clean(str(value))


def in_zone(timestamp: object, zone: tzinfo, *, relative: bool = True) -> object:
    """Fix a caller's time that has no offset. A bad one is left for the command to refuse, under its field's name."""
    try:
        return None if timestamp is None else (read_time if relative else to_milliseconds)(timestamp, zone)
    except ContinuityError:
        return timestamp


def folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Key = Annotated[str, PlainValidator(lambda value: _key(value))]
Phrase = Annotated[str, PlainValidator(lambda value: _key(value, MAX_PHRASE))]  # looked for, and never stored
Text = Annotated[str, PlainValidator(lambda value: scrub(_string(value, MAX_TEXT)))]
Label = Annotated[str, PlainValidator(lambda value: scrub(_string(value, MAX_LABEL)))]
RuleWording = Annotated[str, PlainValidator(_rule)]
Time = Annotated[int, PlainValidator(_time)]
Vector = Annotated[bytes, PlainValidator(packed_vector)]
ToolOutput = Annotated[str, PlainValidator(_tool_output)]
ToolInput = Annotated[Any, PlainValidator(lambda value: _tool_input(value))]
ToolAction = Annotated[Action, PlainValidator(_action)]
AnyCase = BeforeValidator(folded)


def first_fault(error: ValidationError) -> str:
    """One line on what was wrong. It leaves out the value, which may be a secret."""
    fault = error.errors(include_input=False)[0]
    field = (
        "_".join(map(str, fault["loc"][:2])) if fault["loc"][:1] == ("session",) else ".".join(map(str, fault["loc"]))
    )
    message = fault["msg"].removeprefix("Value error, ")
    return f"{field}: {message[0].lower()}{message[1:]}" if field else message
