"""The text that stands for a turn's calls."""

from collections.abc import Iterable

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.nested_values import texts_in

_CALL_CHARACTERS = 200
_MOST_CALLS = 20


def describe_calls(calls: Iterable[tuple[str, object]]) -> str:
    """Return a line for each distinct call: the tool's name and the start of its arguments. Results are left out."""
    lines = (one_line(" ".join((name, *texts_in(arguments)))[:_CALL_CHARACTERS]) for name, arguments in calls)
    return "\n".join(list(dict.fromkeys(lines))[:_MOST_CALLS])
