"""A file's changes at a terminal: wrapped to its width, and without the frame that an agent needs."""

from functools import partial

from continuity.cli.output import say
from continuity.cli.screen import say_wrapped, styled
from continuity.queries.files.why import NOTICE, Why


def say_changes(found: Why) -> None:
    lines = [line for line in found.text.split("\n")[1:-1] if line != NOTICE]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if not line:
            say("")
        elif line.startswith("  "):
            say_wrapped(line.strip(), "  - ")
        else:
            say_wrapped(line, style=partial(styled, bold=True) if following.startswith("  ") else styled)
