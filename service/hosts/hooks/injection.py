"""Handing text to a host, in the form that Claude Code and Codex both read."""

import json
import sys


def inject(event: str, context: str, warning: str | None = None) -> None:
    """The context goes to the agent, the warning to the user. The JSON is ASCII, so no code page can spoil it."""
    output: dict[str, object] = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    if warning:
        output["systemMessage"] = warning
    sys.stdout.write(json.dumps(output) + "\n")
