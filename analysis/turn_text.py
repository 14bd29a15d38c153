"""The text that stands for a turn's tool calls when it is analysed or quoted."""

from collections.abc import Iterable, Iterator

from continuity.analysis.text.cleaning import one_line

_CALL_CHARACTERS = 200
_MOST_CALLS = 20


def describe_calls(calls: Iterable[tuple[str, object]]) -> str:
    """Return a line for each distinct call: the tool's name and the start of its arguments. Results are left out."""
    lines = (one_line(" ".join((name, *_strings(arguments)))[:_CALL_CHARACTERS]) for name, arguments in calls)
    return "\n".join(list(dict.fromkeys(lines))[:_MOST_CALLS])


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value[:_CALL_CHARACTERS]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
