"""Keeps the tools' own vocabulary out of what a turn is taken to be about."""

import re
from collections.abc import Iterable, Iterator

from continuity.analysis.scoring.tags import names
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.tool_calls import describe_calls

_NAME = lazy_pattern(r"\w+(?:[.-]\w+)*", re.ASCII)
# The value of such an argument is one of a few that the tool defines, such as `in_progress`.
_CHOICE = lazy_pattern(r"(?:status|mode|type|permissions)$", re.IGNORECASE)
_SCRIPTED_CALL = lazy_pattern(r"\btools\.\w+\(")
_STRING = lazy_pattern(r"""(?:\b(\w{1,40})"?: ?)?"((?:[^"\\\n]|\\.)*+)"(?!:)|"(?=\w+":)""")


def arguments_of(calls: Iterable[tuple[str, object]]) -> str:
    """Return the start of what each call was given."""
    return describe_calls(("", list(_given("", arguments))) for _, arguments in calls)


def without_tools(text: str, tools: set[str]) -> str:
    """Take out the names of these tools and of any MCP tool. A name that is a plain word, such as Read, stays."""
    last_parts = {re.split(r"\.|__", tool)[-1] for tool in tools}
    shaped = {name for name in last_parts.union(tools) if not name.isalpha() or names(name)}
    return _NAME.sub(lambda name: " " if name[0] in shaped or name[0].startswith("mcp__") else name[0], text)


def _given(key: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (text for name, each in value.items() for text in _given(name, each))
    elif isinstance(value, list):
        yield from (text for each in value for text in _given(key, each))
    elif isinstance(value, str) and not _CHOICE.search(key):
        if _SCRIPTED_CALL.search(value):  # of a script that calls tools, only the strings that it passes
            yield from (text.replace("\\n", " ") for name, text in _STRING.findall(value) if not _CHOICE.search(name))
        else:
            yield value
