"""The boundary: each kind of outside value, cleaned, scrubbed and bounded once, before anything is hashed or stored."""

import json
from datetime import tzinfo
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, ValidationError

from continuity.analysis.models.packing import packed_vector
from continuity.analysis.secrets import REDACTED, cut, scrub, scrub_and_cut, scrub_item, scrub_tool_input
from continuity.analysis.text.cleaning import clean, without_colours
from continuity.analysis.text.nested_values import texts_in
from continuity.commands.scrubbing import current_scrubbing
from continuity.events.errors import ContinuityError
from continuity.events.items import stored_item
from continuity.events.times import read_time, to_milliseconds
from continuity.events.types import Action

# In characters.
MAX_TEXT = 2_000_000
MAX_ITEM = 16_000_000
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


def _scrubbed(text: str) -> str:
    scrubbing = current_scrubbing()
    scrubbed = scrub(text) if scrubbing.is_on else text
    scrubbing.changed |= scrubbed != text
    return scrubbed


def _noting_markers(given: Any, kept: Any) -> Any:
    """For what is cut as well as scrubbed, where only a marker tells the two apart."""
    if kept != given:
        before, after = (sum(text.count(REDACTED) for text in texts_in(each, keys=True)) for each in (given, kept))
        current_scrubbing().changed |= after > before
    return kept


def checked_item(value: object, *, prose: bool) -> Any:
    """It is neither cleaned nor cut, since its runtime needs it back as it was."""
    item, scrubbing = stored_item(value), current_scrubbing()
    if (size := sum(map(len, texts_in(item, keys=True)))) > MAX_ITEM:
        raise ValueError(f"{size:,} characters is over the limit of {MAX_ITEM:,}")
    scrubbed = scrub_item(item, prose=prose) if scrubbing.is_on else item
    scrubbing.changed |= scrubbed != item
    return scrubbed


def as_text(value: object) -> str:
    """A tool's result that is no text is kept as JSON."""
    if isinstance(value, str):
        return value
    try:
        is_json = isinstance(value, dict | list | tuple | bool)
        return json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
    except (TypeError, ValueError):  # a key that JSON cannot have, or a value that holds itself
        return str(value)


def _rule(value: object) -> str:
    text = _scrubbed(_string(value, MAX_RULE)).strip()
    if not any(map(str.isalnum, text.replace(REDACTED, ""))):
        raise ValueError("a rule must not be empty, or all secret; say it in words")
    return text


def _time(value: object) -> int:
    try:
        return to_milliseconds(value)
    except ContinuityError as error:
        raise ValueError(str(error)) from None


def _tool_output(value: object) -> str:
    text = without_colours(clean(as_text(value)))
    if not current_scrubbing().is_on:
        return cut(text, MAX_TOOL_OUTPUT)
    return str(_noting_markers(text, scrub_and_cut(text, MAX_TOOL_OUTPUT, from_tool=True)))


def _tool_input(value: object) -> Any:
    bounded = _bounded_json(value)
    if not current_scrubbing().is_on:
        return _with_texts_cut(bounded)
    return _noting_markers(bounded, scrub_tool_input(bounded, limit=MAX_TOOL_ARGUMENT))


def _with_texts_cut(value: Any) -> Any:
    if isinstance(value, dict):
        return {cut(key, MAX_TOOL_ARGUMENT): _with_texts_cut(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts_cut(item) for item in value]
    return cut(value, MAX_TOOL_ARGUMENT) if isinstance(value, str) else value


def _action(value: object) -> Action:
    """Only a reader gives actions, so a caller's JSON is refused."""
    if not isinstance(value, Action):
        raise ValueError("a tool call has name, id, input, output, error and rejected")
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
Text = Annotated[str, PlainValidator(lambda value: _scrubbed(_string(value, MAX_TEXT)))]
Label = Annotated[str, PlainValidator(lambda value: _scrubbed(_string(value, MAX_LABEL)))]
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
