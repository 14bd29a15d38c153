"""Recognises what Continuity itself showed an agent, so that a restore never becomes history of its own."""

import re

from continuity.analysis.actions.calls import command_in
from continuity.analysis.actions.scripts import calls_in_script
from continuity.analysis.text.patterns import lazy_pattern

LEFT_OUT = "[Continuity's own output is not stored]"

_OPENING = lazy_pattern(r"<continuity-record(?=[\s>])")
_CLOSING = "</continuity-record>"
_OWN_TOOL = lazy_pattern(
    r"(?:mcp__)?(?:plugin_\w+?_)?continuity(?:__|[./:]|$)|(?:recall_past_conversation|warm_restore)$"
    # Some hosts join the names with one underscore, which another server's name may have too.
    r"|(?:mcp_)?continuity_(?:recall_past_conversation|warm_restore|show_turns|session_history|rules|why_file"
    r"|save_handoff|remember|supersede)$"
)
_OWN_COMMAND = lazy_pattern(
    r"""(?:^|[;&|(`]|\s-l?c\s)[ \t"']{0,8}
    (?:(?:\w+=\S*|env|sudo|time|exec|nice|timeout\ \d+
        |uvx(?:\ --from\ \S+)?|(?:uv|pipx|poetry)\ run|\S*python\S*\ -m)[ ]+){0,6}
    (?:[^\s;&|(`]{0,200}[/\\])?continuity(?:\.exe)?["']?[ ]+[-a-z]""",
    re.MULTILINE | re.VERBOSE,
)
_STEP_BREAK = lazy_pattern(r"&&|\|\||;|\n")
_SILENT = lazy_pattern(r"""\s*(?:\S+ -l?c ["']?)?(?:cd|export|source|set|\.) """)


def without_records(text: str, marker: str = "") -> str:
    """Take out each wrapped record. A `marker` stands in for it, and also for one whose end a host has cut off."""
    if "<continuity-record" not in text:
        return text
    kept: list[str] = []
    start = 0
    while opening := _OPENING.search(text, start):
        end = text.find(_CLOSING, opening.end())
        if end < 0:
            return "".join([*kept, text[start : opening.start()] + marker if marker else text[start:]])
        # An opening that is followed by another was only spoken of.
        *_, opening = _OPENING.finditer(text, opening.start(), end)
        kept += [text[start : opening.start()], marker]
        start = end + len(_CLOSING)
    return "".join([*kept, text[start:]])


def is_own_tool(name: str) -> bool:
    return _OWN_TOOL.match(name) is not None


def is_own_call(name: str, arguments: object) -> bool:
    """A call of one of Continuity's tools, or a script that calls no others."""
    return all(is_own_tool(tool) for tool, _ in calls_in_script(name, arguments) or [(name, arguments)])


def shows_own_output(name: str, arguments: object) -> bool:
    """What a script prints cannot be taken apart, so one call of Continuity in it is enough."""
    calls = calls_in_script(name, arguments) or [(name, arguments)]
    return any(is_own_tool(tool) or runs_continuity(tool_input) for tool, tool_input in calls)


def runs_continuity(tool_input: object) -> bool:
    """And nothing else that prints: another program's output on the same line is history like any other."""
    command = command_in(tool_input) if isinstance(tool_input, dict) else None  # a bare text may be a search's words
    if not command or "continuity" not in command:
        return False
    steps = [step for step in _STEP_BREAK.split(command.partition("<<")[0]) if step.strip() and not _SILENT.match(step)]
    return bool(steps) and all(_OWN_COMMAND.search(step.strip()) for step in steps)
